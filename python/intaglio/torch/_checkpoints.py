"""Puts the table of scales into `state_dict`, beside the parameter that holds what was learned."""

from typing import Any

import torch
from torch import nn

from intaglio._values import log_notes
from intaglio.torch._prepared import PARAMETER, prepared_of
from intaglio.torch._table import Table

TABLE = "intaglio_table"


def add_hooks(model: nn.Module) -> None:
    model.register_state_dict_post_hook(_save)  # type: ignore[no-untyped-call]
    model.register_load_state_dict_pre_hook(_load)  # type: ignore[no-untyped-call]


def _save(model: nn.Module, state: dict[str, Any], prefix: str, *_: object) -> None:
    # The table is saved as a tensor, since safetensors and `weights_only` take nothing else.
    state[prefix + TABLE] = torch.frombuffer(
        bytearray(prepared_of(model).table.to_bytes()), dtype=torch.uint8
    )


def _load(model: nn.Module, state: dict[str, Any], prefix: str, *_: object) -> None:
    prepared = prepared_of(model)
    saved = state.pop(prefix + TABLE, None)
    if saved is None:
        # The learned factors multiply a table's scales, so they mean nothing without the table.
        learned = state.setdefault(prefix + PARAMETER, prepared.parameter)
        if not prepared.table.known:
            state[prefix + PARAMETER] = prepared.parameter
            if learned.any():
                log_notes(
                    [
                        f"the checkpoint has no {TABLE!r}, so the scales that it learned are left out. To "
                        "keep them, first load a checkpoint of the same training that has it"
                    ]
                )
        return
    table = Table.from_bytes(saved.to("cpu", torch.uint8).numpy().tobytes())
    prepared.load(table)
    if table.known and (differences := table.settings.differences(prepared.settings)):
        log_notes(
            [
                f"the checkpoint was calibrated with other settings ({', '.join(differences[:3])}), and "
                "keeps them. Calibrate again to use those that the model was prepared with"
            ]
        )
