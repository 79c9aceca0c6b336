"""Prints tflite.txt: small int8 layers, and what TensorFlow Lite's own interpreter makes of them.

    pip install ai-edge-litert==2.4.1 && python tflite.py > tflite.txt

Each layer is a model of one operator, run by the reference kernels. In that version they round twice
in a convolution, and once in a fully connected layer.
"""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

RNG = np.random.default_rng(1)
X_SCALE, X_ZERO, Y_SCALE, Y_ZERO = 0.05, -3, 0.07, 11

# A shape, the contents if they are constant, the scales, the zero point, and the scales' axis.
Tensor = tuple[list[int], np.ndarray | None, list[float], int, int]


def model(operator: str, kind: str, options: dict[str, int], tensors: list[Tensor]) -> bytes:
    """A model whose one operator takes all the tensors but the last, and gives that."""
    whole, graph = schema.ModelT(), schema.SubGraphT()
    whole.version, whole.subgraphs, whole.buffers = 3, [graph], [schema.BufferT()]
    graph.tensors, graph.inputs, graph.outputs = [], [0], [len(tensors) - 1]
    for shape, contents, scales, zero, axis in tensors:
        tensor, buffer = schema.TensorT(), schema.BufferT()
        is_bias = contents is not None and contents.dtype == np.int32
        tensor.type = schema.TensorType.INT32 if is_bias else schema.TensorType.INT8
        tensor.shape, tensor.buffer = shape, len(whole.buffers)
        tensor.quantization = numbers = schema.QuantizationParametersT()
        numbers.scale, numbers.zeroPoint = scales, [zero] * len(scales)
        numbers.quantizedDimension = axis
        buffer.data = None if contents is None else contents.flatten().view(np.uint8)
        graph.tensors.append(tensor)
        whole.buffers.append(buffer)
    code, step = schema.OperatorCodeT(), schema.OperatorT()
    code.builtinCode = code.deprecatedBuiltinCode = getattr(schema.BuiltinOperator, operator)
    step.inputs, step.outputs = list(range(len(tensors) - 1)), graph.outputs
    step.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
    step.builtinOptions = getattr(schema, kind + "T")()
    vars(step.builtinOptions).update(options)
    whole.operatorCodes, graph.operators = [code], [step]
    builder = flatbuffers.Builder()
    builder.Finish(whole.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def run(content: bytes, x: np.ndarray) -> np.ndarray:
    kernels = OpResolverType.BUILTIN_REF
    interpreter = Interpreter(model_content=content, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, x)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


def show(operator: str, **rows: Any) -> None:
    print(operator)
    for name, values in rows.items():
        print(name, *np.ravel(values))
    print()


def layer(operator: str, kind: str, x_shape: list[int], shape: list[int], **options: int) -> None:
    # Small numbers and scales near 1 make the two roundings differ often.
    axis = 3 if operator == "DEPTHWISE_CONV_2D" else 0
    x = RNG.integers(-9, 9, x_shape, np.int8)
    weights = RNG.integers(-5, 6, shape, np.int8)
    bias = RNG.integers(-40, 40, shape[axis], np.int32)
    scales = RNG.uniform(0.1, 1.0, shape[axis]).round(2)
    tensors: list[Tensor] = [
        (x_shape, None, [X_SCALE], X_ZERO, 0),
        (shape, weights, list(scales), 0, axis),
        ([shape[axis]], bias, list(scales * X_SCALE), 0, 0),
        ([], None, [Y_SCALE], Y_ZERO, 0),
    ]
    y = run(model(operator, kind, options, tensors), x)
    show(operator, x_shape=x_shape, x=x, shape=shape, w=weights, bias=bias, scales=scales, y=y)


def pool(operator: str) -> None:
    x = RNG.integers(-128, 128, [1, 6, 5, 2], np.int8)
    options = {"strideH": 2, "strideW": 1, "filterHeight": 3, "filterWidth": 2}
    tensors: list[Tensor] = [(shape, None, [X_SCALE], X_ZERO, 0) for shape in (list(x.shape), [])]
    y = run(model(operator, "Pool2DOptions", options, tensors), x)
    show(operator, x_shape=x.shape, x=x, y=y)


# Padding is `same` unless it is set.
WINDOW = {"strideH": 2, "strideW": 1, "dilationHFactor": 1, "dilationWFactor": 2}
layer("CONV_2D", "Conv2DOptions", [1, 6, 5, 2], [5, 3, 2, 2], **WINDOW)
DEPTHWISE = {**WINDOW, "depthMultiplier": 2}
layer("DEPTHWISE_CONV_2D", "DepthwiseConv2DOptions", [1, 6, 5, 2], [1, 3, 2, 4], **DEPTHWISE)
layer("FULLY_CONNECTED", "FullyConnectedOptions", [8, 7], [9, 7])
pool("AVERAGE_POOL_2D")
pool("MAX_POOL_2D")
