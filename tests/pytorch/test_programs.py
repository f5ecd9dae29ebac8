"""Models compute the same with weights that have passed through cairn."""

import torch
import torch.distributed.checkpoint as dcp
from safetensors.torch import save_file
from support import BIN, Case, assert_same, cairn, run
from torch import nn


class Model(nn.Module):
    """Has a channels-last weight, tied weights, buffers and a constant."""

    def __init__(self, seed):
        super().__init__()
        torch.manual_seed(seed)
        self.convolution = nn.Conv2d(3, 4, 3).to(memory_format=torch.channels_last)
        self.norm = nn.BatchNorm2d(4)
        self.norm.running_mean.normal_()
        self.first, self.second = nn.Linear(4, 4), nn.Linear(4, 4)
        self.second.weight = self.first.weight
        self.register_buffer("shift", torch.arange(4.0), persistent=False)
        self.scale = torch.tensor([1.0, 2.0, 3.0, 4.0])
        self.eval()

    def forward(self, images):
        features = self.norm(self.convolution(images)).mean((2, 3))
        return self.second(self.first(features).tanh()) * self.scale + self.shift


class Programs(Case):
    def setUp(self):
        super().setUp()
        batch = {"images": {0: torch.export.Dim("batch", max=64)}}
        program = torch.export.export(Model(0), (torch.randn(2, 3, 5, 5),), dynamic_shapes=batch)
        torch.export.save(program, "model.pt2")

    def test_a_rewritten_program_computes_with_the_new_weights(self):
        trained, images = Model(1), torch.randn(7, 3, 5, 5)
        self.assertFalse(torch.allclose(trained(images), Model(0)(images)))
        weights = trained.state_dict()
        dcp.save({"model": weights, "step": 3}, checkpoint_id="nested")
        torch.save({"model": Model(2).state_dict(), "average": weights}, "two.pt")
        untied = {name: w.contiguous() for name, w in weights.items() if name != "first.weight"}
        save_file(untied, "untied.safetensors")
        for path, prefix in (
            ("nested", ""),
            ("two.pt", ",prefix=average"),
            ("untied.safetensors", ""),
        ):
            with self.subTest(path):
                cairn("convert", "-o", f"program=model.pt2{prefix}", path, "new.pt2")
                cairn("verify", "new.pt2")
                program = torch.export.load("new.pt2")
                assert_same(dict(program.state_dict), weights)
                torch.testing.assert_close(program.module()(images), trained(images))

    def test_weights_that_do_not_fit_are_refused(self):
        convert = ("convert", "-o", "program=model.pt2", "saved.pt", "new.pt2")
        torch.save(Model(1).state_dict() | {"second.weight": torch.ones(4, 4)}, "saved.pt")
        self.assertIn(b"are tied", cairn(*convert, status=1))
        torch.save(Model(1).state_dict() | {"first.bias": torch.ones(5)}, "saved.pt")
        self.assertIn(b"first.bias", cairn(*convert, status=1))
        cairn("check", "saved.pt", "model.pt2", status=1)


class Example(Case):
    def test_the_perceptron_agrees_with_pytorch(self):
        torch.manual_seed(0)
        model = nn.Sequential(
            nn.Linear(6, 32), nn.ReLU(), nn.Linear(32, 17), nn.ReLU(), nn.Linear(17, 2)
        )
        dcp.save(model.state_dict(), checkpoint_id="dcp")
        save_file(model.bfloat16().state_dict(), "half.safetensors")
        inputs = torch.randn(6)
        rounded = model.float()(inputs)
        dcp.load(model.state_dict(), checkpoint_id="dcp")
        for path, ranks, wanted in ("dcp", 3, model(inputs)), ("half.safetensors", 2, rounded):
            output = run(BIN / "perceptron", path, *map(str, inputs.tolist()), ranks=ranks)
            torch.testing.assert_close(torch.tensor([*map(float, output.split())]), wanted)
