"""Our description of the ONNX file format against that of the onnx package."""

import subprocess
from pathlib import Path

import onnx
from google.protobuf.descriptor_pb2 import FileDescriptorSet

FOLDER = Path(__file__).parents[4] / "src" / "frontends" / "onnx"


def assert_part_of(ours, theirs):
    for field in ours.field:
        wanted = theirs.fields_by_name[field.name]
        assert (field.number, field.type) == (wanted.number, wanted.type), field.name
        assert (field.label == field.LABEL_REPEATED) == wanted.is_repeated, field.name
        named = wanted.message_type or wanted.enum_type
        assert field.type_name.rpartition(".")[2] == (named.name if named else ""), field.name
    for enum in ours.enum_type:
        for value in enum.value:
            assert value.number == theirs.enum_values_by_name[value.name].number, value.name
    for nested in ours.nested_type:
        assert_part_of(nested, theirs.nested_types_by_name[nested.name])


def test_each_field_has_the_number_and_the_type_of_the_specification():
    subprocess.run(["protoc", "-I", FOLDER, "-o", "wire.bin", "wire.proto"], check=True)
    messages = FileDescriptorSet.FromString(Path("wire.bin").read_bytes()).file[0].message_type
    assert len(messages) > 10
    for message in messages:
        assert_part_of(message, getattr(onnx, message.name).DESCRIPTOR)
