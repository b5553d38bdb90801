"""Gives modules a second `forward`, made from a trace of their own. Weights and names stay."""

import operator
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

from torch import fx, nn


def rewrite(module: nn.Module, edit: Callable[[fx.Graph], bool]) -> None:
    """Edits the largest parts of `module` that can be traced, for the mode that they are in.

    `edit` says whether it changed anything.
    """
    if "forward" in vars(module):
        return
    if (traced := _trace(module)) is None:
        parts = set(module.children())
    else:
        parts = {layer_of(node) for node in traced.graph.nodes} - {None}
        if edit(traced.graph):
            traced.recompile()
            override(module, traced.forward)
    for part in parts:
        rewrite(part, edit)


def override(module: nn.Module, forward: Callable[[Any], Any]) -> None:
    module.forward = partial(_by_mode, module, module.training, forward)


def _by_mode(module: nn.Module, training: bool, forward: Any, *given: Any, **named: Any) -> Any:
    chosen = forward if module.training == training else partial(type(module).forward, module)
    return chosen(*given, **named)


def copy_to_trace(module: nn.Module) -> nn.Module:
    """With the same tensors. Hooks and caches would keep the proxies that pass through them."""
    shared = {id(tensor): tensor for tensor in (*module.parameters(), *module.buffers())}
    return deepcopy(module, shared)


def layer_of(node: fx.Node) -> Any:
    owner = node.graph.owning_module
    return owner.get_submodule(str(node.target)) if owner and node.op == "call_module" else None


def is_ordinary_convolution(layer: Any) -> bool:
    """Whether its weights, stride and padding say all about it."""
    if type(layer) is not nn.Conv2d or isinstance(layer.padding, str):
        return False
    return (layer.groups, layer.dilation, layer.padding_mode) == (1, (1, 1), "zeros")


class Chain(NamedTuple):
    """A layer, with the sum and the ReLU that alone follow it."""

    nodes: list[fx.Node]
    residual: fx.Node | None
    relu: bool

    @classmethod
    def after(cls, node: fx.Node, relu: bool = False) -> "Chain":
        nodes, residual = [node], None
        while len(nodes[-1].users) == 1:
            (reader,) = nodes[-1].users
            kind, others = type(layer_of(reader)), set(reader.all_input_nodes) - {nodes[-1]}
            if kind is nn.ReLU:
                relu = True
            elif reader.target is operator.add and others and not relu and residual is None:
                (residual,) = others
            elif kind is not nn.Identity:
                break
            nodes.append(reader)
        return cls(nodes, residual, relu)

    def replace(self, function: Callable[..., Any], *arguments: Any) -> fx.Node:
        """With a call of `function(layer, input, residual, *arguments)`."""
        first, last = self.nodes[0], self.nodes[-1]
        with first.graph.inserting_before(last):
            given = (first.graph.get_attr(str(first.target)), *first.all_input_nodes, self.residual)
            last.replace_all_uses_with(
                call := first.graph.call_function(function, given + arguments)
            )
        for node in reversed(self.nodes):
            first.graph.erase_node(node)
        return call


class _Tracer(fx.Tracer):
    def is_leaf_module(self, module: nn.Module, name: str) -> bool:
        return not _can_be_rewritten(module)


def _can_be_rewritten(module: nn.Module) -> bool:
    """A trace would lose a hook, or whatever else an unknown `forward` does on the side."""
    is_known = type(module) is nn.Sequential or type(module).__module__.startswith("timm.")
    layers = list(module.modules())
    is_hooked = any(each._forward_hooks or each._forward_pre_hooks for each in layers)
    has_work = any(isinstance(each, nn.Conv2d | nn.BatchNorm2d) for each in layers[1:])
    return is_known and has_work and not is_hooked and "forward" not in vars(module)


def _trace(module: nn.Module) -> fx.GraphModule | None:
    if not _can_be_rewritten(module):
        return None
    try:
        traced = fx.GraphModule(module, _Tracer().trace(copy_to_trace(module)))
    except Exception:  # Its code depends on values, but its parts' may not.
        return None
    return traced if len(traced.graph.find_nodes(op="placeholder")) == 1 else None
