"""Networks and forests as ONNX, so that serving needs neither torch nor pickle."""

import logging
import warnings
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import torch

CHECKED_ROWS = 256


class OnnxModel:
    """An ONNX graph, of which the last output is the answer."""

    def __init__(self, raw: bytes) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.raw = raw
        self.session = onnxruntime.InferenceSession(raw, options, providers=["CPUExecutionProvider"])
        self.inputs = [port.name for port in self.session.get_inputs()]
        self.output = [self.session.get_outputs()[-1].name]

    def __reduce__(self) -> tuple[type[Self], tuple[bytes]]:
        return type(self), (self.raw,)

    @classmethod
    def from_torch(cls, network: "torch.nn.Module", *samples: NDArray[Any]) -> Self:
        import torch
        from onnx_ir.passes.common import ClearMetadataAndDocStringPass

        samples = tuple(np.resize(sample, (CHECKED_ROWS, *sample.shape[1:])) for sample in samples)
        tensors = tuple(map(torch.from_numpy, samples))
        network = network.cpu().eval()
        logging.getLogger("torch.onnx").setLevel(logging.ERROR)
        with warnings.catch_warnings(action="ignore"):
            rows = [{0: torch.export.Dim.DYNAMIC}] * len(tensors)
            program = torch.onnx.export(network, tensors, dynamic_shapes=rows, verbose=False)
        assert program is not None
        ClearMetadataAndDocStringPass()(program.model)  # each node carries its stack trace, with this machine's paths
        with torch.no_grad():
            return cls(program.model_proto.SerializeToString())._checked(network(*tensors).numpy(), *samples)

    @classmethod
    def from_sklearn(cls, estimator: Any, sample: NDArray[np.float32]) -> Self:
        """A regressor's predictions as one column, or a classifier's probabilities. Features must have no NaN."""
        from skl2onnx import to_onnx
        from sklearn.base import is_classifier

        sample = sample[:CHECKED_ROWS]
        classifies = is_classifier(estimator)
        graph = to_onnx(estimator, sample, options={"zipmap": False} if classifies else None)
        expected = estimator.predict_proba(sample) if classifies else estimator.predict(sample)[:, None]
        return cls(graph.SerializeToString())._checked(expected, sample)

    def predict(self, *inputs: NDArray[Any]) -> NDArray[np.float32]:
        return self.session.run(self.output, dict(zip(self.inputs, inputs, strict=True)))[0]

    def _checked(self, expected: NDArray[Any], *samples: NDArray[Any]) -> Self:
        if not np.allclose(self.predict(*samples), expected, rtol=1e-3, atol=1e-3):
            raise RuntimeError("The exported model does not answer like the trained one")
        return self
