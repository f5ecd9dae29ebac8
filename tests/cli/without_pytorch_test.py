"""A build without PyTorch's formats says so, and does not take them for no checkpoint."""

import unittest

from support.command import SAMPLES, CommandTest

MESSAGE = "built without the formats of PyTorch"


class WithoutPytorch(CommandTest):
    def test_each_format_is_refused_with_the_reason(self):
        for case in "dcp_nested", "safetensors_index", "torch_save/checkpoint.pt", "pt2/model.pt2":
            self.refuses(["ls", SAMPLES / "2.14.1" / case], MESSAGE)
        self.refuses(["convert", "-", "copy"], MESSAGE)

    def test_a_native_checkpoint_converts_to_native_alone(self):
        native = SAMPLES.parent.parent / "golden/plain"
        self.cairn("convert", "-o", "compression=zstd", native, "copy")
        self.cairn("diff", native, "copy")
        for target in "dcp", "safetensors", "stream":
            self.refuses(["convert", "-o", "format=" + target, native, target], MESSAGE)


if __name__ == "__main__":
    unittest.main()
