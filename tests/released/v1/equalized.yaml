# An Intaglio plan. Edit it, and give it back with --plan. What you delete is chosen anew.
#   precision  int8, int16, float or auto. The tensors of one group take the highest among them.
#   range      [low, high], a list with one for each channel, or a method: auto, min-max,
#              percentile:99.99, kl or least-error. Delete it when you change the precision.
#   equalized  If true, the range is not in the model's units. To give one that is, write false.
# reason, group and range_for only inform.
version: 1
activation_scales: per-tensor
symmetric: false
rounding: compensated
float_layers: []
shared_scales: []
tensors:
  - name: 'image'
    precision: int8
    reason: 'the precision given for the whole model'
    equalized: false
    range_for: int8
    range: [0, 1]
  - name: 'uneven_out0'
    precision: int8
    reason: 'the precision given for the whole model'
    equalized: true
    range_for: int8
    range: [0, 28.12429]
rescales: []
