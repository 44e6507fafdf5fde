"""Build small HLO modules, in the optimised and scheduled form that profiles hold.

Every method that adds an instruction takes `name`, `op_name`, `source` ("train.py:12"), `config` (a
backend_config as a dict or as text), and any field of HloInstructionProto as a keyword.
"""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from . import shapes
from .schema import ComputationProto, HloProto, InstructionProto

PRECISIONS = ["DEFAULT", "HIGH", "HIGHEST"]
ALGORITHMS = [
    "UNSET", "ANY_F8_ANY_F8_F32", "ANY_F8_ANY_F8_F32_FAST_ACCUM", "F16_F16_F16", "F16_F16_F32",
    "BF16_BF16_BF16", "BF16_BF16_F32", "BF16_BF16_F32_X3", "BF16_BF16_F32_X6", "TF32_TF32_F32",
    "TF32_TF32_F32_X3", "F32_F32_F32", "F64_F64_F64", "BF16_BF16_F32_X9",
]  # fmt: skip

Axes = tuple[Sequence[int], Sequence[int]]  # of the left and of the right operand
Body = Callable[..., "Instruction"]  # (computation, *parameters) -> root


class Instruction:
    def __init__(self, module: "Module", proto: Any) -> None:
        self.module, self.proto = module, proto

    @property
    def name(self) -> str:
        return str(self.proto.name)

    @property
    def op_name(self) -> str:
        return str(self.proto.metadata.op_name)

    @property
    def dtype(self) -> str:
        return shapes.TYPE_NAMES[self.proto.shape.element_type]

    @property
    def dims(self) -> list[int]:
        return list(self.proto.shape.dimensions)


def _dot_numbers(
    lhs: Instruction, rhs: Instruction, contract: Axes | None, batch: Axes
) -> tuple[Any, list[int]]:
    """The dimension numbers, and the result's dimensions. The default contracts as `a @ b` does."""
    contract = contract or ([len(lhs.dims) - 1], [max(len(rhs.dims) - 2, 0)])
    dims = [lhs.dims[axis] for axis in batch[0]]
    for side, operand in enumerate((lhs, rhs)):
        dims += [
            size for axis, size in enumerate(operand.dims) if axis not in (*contract[side], *batch[side])
        ]
    numbers = {
        "lhs_contracting_dimensions": contract[0],
        "rhs_contracting_dimensions": contract[1],
        "lhs_batch_dimensions": batch[0],
        "rhs_batch_dimensions": batch[1],
    }
    return numbers, dims


def _precision(precision: str, algorithm: str = "UNSET") -> dict[str, Any]:
    return {
        "operand_precision": [PRECISIONS.index(precision.upper())] * 2,
        "algorithm": ALGORITHMS.index(algorithm),
    }


def _convolution(image: list[int], kernel: list[int], stride: int, padding: int) -> tuple[Any, list[int]]:
    """The fields of an NHWC x HWIO convolution of any rank, and the dimensions of its output."""
    rank = len(image) - 2
    window = [
        {"size": size, "stride": stride, "padding_low": padding, "padding_high": padding}
        | {"window_dilation": 1, "base_dilation": 1}
        for size in kernel[:rank]
    ]
    numbers = {
        "input_feature": rank + 1,
        "input_spatial": range(1, rank + 1),
        "output_feature": rank + 1,
        "output_spatial": range(1, rank + 1),
        "kernel_spatial": range(rank),
        "kernel_input_feature": rank,
        "kernel_output_feature": rank + 1,
    }
    fields = {
        "window": {"dimensions": window},
        "convolution_dimension_numbers": numbers,
        "feature_group_count": image[-1] // kernel[-2],
        "batch_group_count": 1,
    }
    spatial = [(image[axis + 1] + 2 * padding - kernel[axis]) // stride + 1 for axis in range(rank)]
    return fields, [image[0], *spatial, kernel[-1]]


class Computation:
    """Instructions are scheduled in the order in which they were added, and the last one is the root."""

    def __init__(self, module: "Module", name: str, is_fusion: bool = False) -> None:
        self.module, self.computation_name, self.is_fusion = module, name, is_fusion
        self.id = module.next_id()
        self.instructions: list[Instruction] = []
        self.root: Instruction | None = None

    def add(
        self,
        opcode: str,
        shape: Any,
        *operands: Instruction,
        name: str | None = None,
        op_name: str | None = None,
        source: str | None = None,
        config: Any = None,
        calls: Sequence["Computation"] = (),
        **fields: Any,
    ) -> Instruction:
        module = self.module
        proto = InstructionProto(name=name or module.fresh_name(opcode), opcode=opcode, **fields)
        proto.shape.CopyFrom(shapes.parse(shape))
        proto.id = self.id << 32 | len(self.instructions) if module.wide_ids else module.next_id()
        proto.operand_ids.extend(operand.proto.id for operand in operands)
        proto.called_computation_ids.extend(computation.id for computation in calls)
        if op_name:
            proto.metadata.op_name = op_name
        if source:
            module.locate(proto.metadata, source)
        if config is not None:
            proto.backend_config = (config if isinstance(config, str) else json.dumps(config)).encode()
        self.instructions.append(Instruction(module, proto))
        return self.instructions[-1]

    def parameter(self, shape: Any, **options: Any) -> Instruction:
        return self.add("parameter", shape, parameter_number=len(self._parameters()), **options)

    def parameters(self, *texts: str) -> list[Instruction]:
        return [self.parameter(text) for text in texts]

    def convert(self, operand: Instruction, dtype: str, **options: Any) -> Instruction:
        return self.add("convert", shapes.array(dtype, operand.dims), operand, **options)

    def element(self, operand: Instruction, index: int = 0) -> Instruction:
        return self.add(
            "get-tuple-element", operand.proto.shape.tuple_shapes[index], operand, tuple_index=index
        )

    def dot(
        self,
        lhs: Instruction,
        rhs: Instruction,
        result: str | None = None,
        *,
        contract: Axes | None = None,
        batch: Axes = ((), ()),
        precision: str = "default",
        algorithm: str = "UNSET",
        **options: Any,
    ) -> Instruction:
        numbers, dims = _dot_numbers(lhs, rhs, contract, batch)
        options = {
            "dot_dimension_numbers": numbers,
            "precision_config": _precision(precision, algorithm),
        } | options
        return self.add("dot", shapes.array(result or lhs.dtype, dims), lhs, rhs, **options)

    def convolution(
        self, image: Instruction, kernel: Instruction, stride: int = 1, padding: int = 0, **options: Any
    ) -> Instruction:
        fields, dims = _convolution(image.dims, kernel.dims, stride, padding)
        return self.add("convolution", shapes.array(image.dtype, dims), image, kernel, **fields | options)

    def custom_call(self, target: str, shape: Any, *operands: Instruction, **options: Any) -> Instruction:
        return self.add("custom-call", shape, *operands, custom_call_target=target, **options)

    def cublas(
        self,
        lhs: Instruction,
        rhs: Instruction,
        *extras: Instruction,
        result: str | None = None,
        target: str = "__cublas$lt$matmul",
        contract: Axes | None = None,
        batch: Axes = ((), ()),
        precision: str = "default",
        algorithm: str = "UNSET",
        **options: Any,
    ) -> Instruction:
        """The call gives a tuple with its workspace: take `element(call)` to use the product."""
        numbers, dims = _dot_numbers(lhs, rhs, contract, batch)
        gemm = {
            "alpha_real": 1,
            "beta": 0,
            "epilogue": "DEFAULT",
            "dot_dimension_numbers": {key: [str(axis) for axis in axes] for key, axes in numbers.items()},
            "precision_config": {
                "operand_precision": [precision.upper()] * 2,
                "algorithm": "ALG_UNSET" if algorithm == "UNSET" else f"ALG_DOT_{algorithm}",
            },
        }
        defaults = {"config": {"gemm_backend_config": gemm}, "op_name": self.module.scoped("dot_general")}
        shape = f"({shapes.array(result or lhs.dtype, dims)}, s8[33554432])"
        return self.custom_call(target, shape, lhs, rhs, *extras, **defaults | options)

    def cudnn_convolution(
        self,
        image: str,
        kernel: str,
        direction: str = "Forward",
        *,
        stride: int = 1,
        padding: int = 0,
        precision: str = "default",
        **options: Any,
    ) -> Instruction:
        """Takes the NHWC and HWIO shapes of the forward convolution, and adds parameters for the two operands
        that `direction` (Forward, BackwardInput, BackwardFilter, ForwardGraph) reads."""
        image_dims, kernel_dims = (list(shapes.parse(shape).dimensions) for shape in (image, kernel))
        fields, dims = _convolution(image_dims, kernel_dims, stride, padding)
        output = shapes.array(image.split("[")[0], dims)
        roles = {"BackwardInput": (output, kernel, image), "BackwardFilter": (image, output, kernel)}
        *operands, result = roles.get(direction, (image, kernel, output))
        fields |= {
            "precision_config": _precision(precision),
            "config": {"cudnn_conv_backend_config": {"activation_mode": "kNone", "conv_result_scale": 1}},
            "op_name": self.module.scoped("conv_general_dilated"),
        }
        target = f"__cudnn$conv{direction}"
        return self.custom_call(target, f"({result}, u8[0])", *self.parameters(*operands), **fields | options)

    def nested(
        self, stem: str, body: Body, operands: Sequence[Instruction], is_fusion: bool = False
    ) -> "Computation":
        """A computation with a parameter for each operand, filled by `body(computation, *parameters)`."""
        inner = Computation(self.module, self.module.fresh_name(stem), is_fusion)
        inner.root = body(inner, *(inner.parameter(operand.proto.shape) for operand in operands))
        self.module.computations.append(inner)
        return inner

    def fusion(self, body: Body, *operands: Instruction, kind: str = "kLoop", **options: Any) -> Instruction:
        inner = self.nested("fused_computation", body, operands, is_fusion=True)
        return self.add("fusion", inner.result_shape(), *operands, fusion_kind=kind, calls=[inner], **options)

    def elementwise(self, operand: Instruction, opcode: str = "tanh", **options: Any) -> Instruction:
        """A loop fusion of one instruction."""
        defaults = {
            "name": self.module.fresh_name(f"loop_{opcode}_fusion"),
            "op_name": self.module.scoped(opcode),
        }
        return self.fusion(
            lambda inner, x: inner.add(opcode, x.proto.shape, x), operand, **defaults | options
        )

    def triton_gemm(
        self,
        *operands: Instruction,
        body: Body | None = None,
        tile: tuple[int, int, int] = (128, 128, 64),
        warps: int = 4,
        **options: Any,
    ) -> Instruction:
        """A Triton fusion of `body`, or of one dot, which takes those keywords that `dot` has."""
        of_dot = {
            key: options.pop(key)
            for key in ("result", "contract", "batch", "precision", "algorithm") & options.keys()
        }
        tiling = dict(zip(("block_m", "block_n", "block_k"), map(str, tile), strict=True))
        tiling |= {"split_k": "1", "num_stages": "3", "num_warps": str(warps), "num_ctas": "1"}
        options = {
            "name": self.module.fresh_name("gemm_fusion_dot"),
            "op_name": self.module.scoped("dot_general"),
            "config": {"fusion_backend_config": {"kind": "__triton_gemm", "triton_gemm_config": tiling}},
        } | options

        def one_dot(inner: Computation, lhs: Instruction, rhs: Instruction) -> Instruction:
            return inner.dot(lhs, rhs, op_name=options["op_name"], **of_dot)

        return self.fusion(body or one_dot, *operands, kind="kCustom", **options)

    def call(
        self, body: Body, *operands: Instruction, stem: str = "command_buffer", **options: Any
    ) -> Instruction:
        """With the default stem, a CUDA graph as older XLA shows it."""
        inner = self.nested(stem, body, operands)
        return self.add("call", inner.result_shape(), *operands, calls=[inner], **options)

    def loop(self, body: Body, state: Instruction, trips: int | None = None, **options: Any) -> Instruction:
        def go_on(inner: Computation, _: Instruction) -> Instruction:
            return inner.add("constant", "pred[]", literal={"shape": shapes.parse("pred[]"), "preds": [True]})

        calls = [self.nested("body", body, [state]), self.nested("condition", go_on, [state])]
        config = None if trips is None else {"known_trip_count": {"n": str(trips)}}
        return self.add("while", state.proto.shape, state, calls=calls, config=config, **options)

    def conditional(
        self, index: Instruction, operand: Instruction, *branches: Body, **options: Any
    ) -> Instruction:
        calls = [self.nested("branch", branch, [operand]) for branch in branches]
        return self.add(
            "conditional", calls[0].result_shape(), index, *[operand] * len(calls), calls=calls, **options
        )

    def result_shape(self) -> Any:
        return (self.root or self.instructions[-1]).proto.shape

    def _parameters(self) -> list[Any]:
        return [each.proto for each in self.instructions if each.proto.opcode == "parameter"]

    def computation_proto(self) -> Any:
        return ComputationProto(
            name=self.computation_name,
            id=self.id,
            instructions=[each.proto for each in self.instructions],
            root_id=(self.root or self.instructions[-1]).proto.id,
            is_fusion_computation=self.is_fusion,
            program_shape={
                "parameters": [parameter.shape for parameter in self._parameters()],
                "parameter_names": [parameter.name for parameter in self._parameters()],
                "result": self.result_shape(),
            },
        )


class Module(Computation):
    """A module, which is also its entry computation. `old=True` gives older XLA's small instruction ids, and
    source lines in each instruction in place of a table of stack frames."""

    def __init__(self, name: str = "jit_f", program_id: int = 7, old: bool = False) -> None:
        self.name, self.program_id, self.wide_ids = name, program_id, not old
        self.computations: list[Computation] = []
        self._last_id = 0
        self._stems: Counter[str] = Counter()
        self._sources: list[tuple[str, int]] = []
        super().__init__(self, "main")

    def next_id(self) -> int:
        self._last_id += 1
        return self._last_id

    def fresh_name(self, stem: str) -> str:
        self._stems[stem] += 1
        return f"{stem}.{self._stems[stem]}"

    def scoped(self, primitive: str) -> str:
        return f"jit({self.name.removeprefix('jit_')})/{primitive}"

    def locate(self, metadata: Any, source: str) -> None:
        file, line = source.rsplit(":", 1)
        if self.wide_ids:
            self._sources.append((file, int(line)))
            metadata.stack_frame_id = len(self._sources)
        else:
            metadata.source_file, metadata.source_line = file, int(line)

    def proto(self) -> Any:
        """The HloProto."""
        hlo = HloProto(hlo_module={"name": self.name, "id": self.program_id})
        module = hlo.hlo_module
        module.entry_computation_name, module.entry_computation_id = self.computation_name, self.id
        for computation in [*self.computations, self]:
            module.computations.append(computation.computation_proto())
            if not computation.is_fusion:
                order = [each.proto.id for each in computation.instructions]
                module.schedule.sequences.add(key=computation.id, value={"instruction_ids": order})
        module.host_program_shape.CopyFrom(module.computations[-1].program_shape)
        frames = module.stack_frame_index
        for number, (file, line) in enumerate(self._sources, 1):
            frames.file_names.append(file)
            frames.function_names.append("f")
            frames.file_locations.add(file_name_id=number, function_name_id=number, line=line)
            frames.stack_frames.add(file_location_id=number)
        return hlo
