"""Where a new run's weights start. Resuming is another matter, and the loop's."""

from reidkit.errors import UserError
from reidkit.models.trunk import trunks_of
from reidkit.runs.model_file import Model


def initialise(model: Model, earlier: Model | None) -> None:
    """From the same kind of network, all but its output layers if those count other classes.
    From another kind, the trunks of the same name. Whatever is left starts pretrained."""
    network = model.pipeline.network
    trunks = trunks_of(network)
    if earlier:
        source = earlier.pipeline.network
        if type(source) is type(network):
            pairs, trunks = [(network, source)], {}
        else:
            shared = {name: trunk for name, trunk in trunks_of(source).items() if name in trunks}
            pairs = [(trunks.pop(name), trunk) for name, trunk in shared.items()]
        if not pairs:
            raise UserError(f"init: {earlier.config.model.type} has no trunk for this network.")
        classes = _classes(model), _classes(earlier)
        for target, origin in pairs:
            own, given = target.state_dict(), origin.state_dict()
            for name in own.keys() | given.keys():
                shapes = [
                    tuple(each[name].shape) if name in each else None for each in (own, given)
                ]
                if shapes[0] == shapes[1]:
                    own[name].copy_(given[name])
                elif any(s is None or s[:1] != (n,) for s, n in zip(shapes, classes, strict=True)):
                    raise UserError(f"init: its network differs from this one, at {name}.")
    for trunk in trunks.values():
        trunk.load_pretrained()
    if not earlier and (load_own := getattr(network, "load_pretrained", None)):
        load_own()


def _classes(model: Model) -> int:
    return len(model.people) or len(getattr(model.pipeline, "scheme", ()))
