import numpy as np
import pytest

from gridmark.models import OWN
from gridmark.workloads.model import Model

# Those of the published models, where their authors or packages give one.
PARAMETERS = {"cifar10-quick": 145_578, "ncf": 31_832_577, "bert-base": 109_482_240, "gpt2-decode": 124_439_808}
PARAMETERS |= {"p1b2": 29_540_618, "nasnet-mobile": 5_289_978, "yolov4-tiny": 6_056_606}


@pytest.mark.parametrize(("name", "count"), PARAMETERS.items())
def test_a_rendering_has_the_published_size(name, count):
    import torch

    from gridmark.models.networks import maker

    with torch.device("meta"):
        assert sum(each.numel() for each in maker(Model(model=name))().network.parameters()) == count


@pytest.mark.parametrize("name", ["googlenet", "efficientnet_b0", "timm/resnet10t", "convnext_atto", "squeezenet1_1"])
def test_calibration_makes_the_output_follow_the_input(name):
    import torch

    from gridmark.models.networks import maker
    from gridmark.prepare.converters.calibration import calibrate

    rng, _ = np.random.default_rng(0), torch.manual_seed(0)
    network, (wanted,) = maker(Model(model=name, dimensions="size=64"))()
    with torch.no_grad():
        calibrate(network.eval(), [torch.from_numpy(wanted.draw(rng, 4))])
        x = torch.from_numpy(wanted.draw(rng, 1))
        ours, theirs = network(x), network(-x)
    assert 0.1 < ours.abs().mean() < 10 and (ours - theirs).abs().mean() > 0.05 * ours.abs().mean()


@pytest.mark.parametrize("fault", [None, "no update", "no momentum reset", "half the batch"])
def test_the_check_of_a_training_step(fault, exported):
    import torch

    from gridmark.models import networks as zoo
    from gridmark.models.training import Trainer
    from gridmark.prepare.converters import pytorch as export

    inputs = [np.empty(each.shape, each.dtype) for each in exported.inputs]
    exported.fill(inputs, None)
    trainer = Trainer(trainee := export.loaded(exported, zoo.maker(exported)))
    arguments = [torch.from_numpy(each[:2] if fault == "half the batch" else each) for each in inputs]
    weights = {name: each.clone() for name, each in trainee.state_dict().items()}
    trainer.step(*arguments)
    if fault in ("no update", "no momentum reset"):
        trainee.load_state_dict(weights)
    if fault == "no momentum reset":
        trainer.step(*arguments)
    output = np.concatenate([each.detach().numpy().reshape(-1) for each in trainer.result()])
    assert (exported.reference(inputs, None)(output) < exported.tolerance) == (fault is None)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    from gridmark.prepare.forms import EXPORT
    from gridmark.prepare.steps import Step, take

    folder = tmp_path_factory.mktemp("models") / "export"
    case = Model(model="resnet10t", dimensions="size=64", batch=8, phase="training", exported=str(folder))
    take(Step(folder, EXPORT, case), 120)
    return case


@pytest.mark.parametrize("name", OWN)
def test_each_of_our_models_takes_its_inputs_and_keeps_the_batch_first(name):
    import torch

    from gridmark.models.networks import maker
    from gridmark.models.training import as_tuple

    with torch.device("meta"):
        network, wanted = maker(Model(model=name, dimensions="sequence=3" * ("sequence" in OWN[name].dimensions)))()
        outputs = network.eval()(*(torch.empty(7, *each.shape, dtype=getattr(torch, each.dtype)) for each in wanted))
    assert {len(each) for each in as_tuple(outputs)} == {7}
