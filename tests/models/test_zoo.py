import numpy as np
import pytest

from gridmark.models import OWN
from gridmark.workloads.model import Model

# Parameter counts of the published models, where their authors or packages give one.
PARAMETERS = {"cifar10-quick": 145_578, "ncf": 31_832_577, "bert-base": 109_482_240, "gpt2-decode": 124_439_808}
PARAMETERS |= {"p1b2": 29_540_618, "nasnet-mobile": 5_289_978, "yolov4-tiny": 6_056_606}


@pytest.mark.parametrize(("name", "count"), PARAMETERS.items())
def test_a_model_has_the_published_parameter_count(name, count):
    import torch

    from gridmark.models.networks import maker

    with torch.device("meta"):
        assert sum(parameter.numel() for parameter in maker(Model(model=name))().network.parameters()) == count


@pytest.mark.parametrize("name", ["googlenet", "efficientnet_b0", "timm/resnet10t", "convnext_atto", "squeezenet1_1"])
def test_calibration_makes_the_output_follow_the_input(name):
    import torch

    from gridmark.models.networks import maker
    from gridmark.prepare.converters.calibration import calibrate

    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    network, (spec,) = maker(Model(model=name, dimensions="size=64"))()
    with torch.no_grad():
        calibrate(network.eval(), [torch.from_numpy(spec.draw(rng, 4))])
        x = torch.from_numpy(spec.draw(rng, 1))
        output, negated_output = network(x), network(-x)
    assert 0.1 < output.abs().mean() < 10 and (output - negated_output).abs().mean() > 0.05 * output.abs().mean()


@pytest.mark.parametrize("fault", [None, "no update", "no momentum reset", "half the batch"])
def test_the_check_of_a_training_step(fault, exported):
    import torch

    from gridmark.models.networks import load_exported, maker
    from gridmark.models.training import Trainer

    inputs = [np.empty(operand.shape, operand.dtype) for operand in exported.inputs]
    exported.fill(inputs, None)
    trainer = Trainer(trainee := load_exported(exported, maker(exported)))
    arguments = [torch.from_numpy(array[:2] if fault == "half the batch" else array) for array in inputs]
    weights = {name: tensor.clone() for name, tensor in trainee.state_dict().items()}
    trainer.step(*arguments)
    if fault in ("no update", "no momentum reset"):
        trainee.load_state_dict(weights)
    if fault == "no momentum reset":
        trainer.step(*arguments)
    output = np.concatenate([tensor.detach().numpy().reshape(-1) for tensor in trainer.result()])
    assert (exported.reference(inputs, None)(output) < exported.tolerance) == (fault is None)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    from gridmark.prepare.converters.pytorch import export

    folder = tmp_path_factory.mktemp("export")
    case = Model(model="resnet10t", dimensions="size=64", batch=8, phase="training", exported=str(folder))
    export(case, folder)
    return case


@pytest.mark.parametrize("name", OWN)
def test_each_of_our_models_takes_its_inputs_and_keeps_the_batch_first(name):
    import torch

    from gridmark.models.networks import maker
    from gridmark.models.training import as_tuple

    dimensions = "sequence=3" if "sequence" in OWN[name].dimensions else ""
    with torch.device("meta"):
        network, specs = maker(Model(model=name, dimensions=dimensions))()
        outputs = network.eval()(*(torch.empty(7, *spec.shape, dtype=getattr(torch, spec.dtype)) for spec in specs))
    assert {len(output) for output in as_tuple(outputs)} == {7}
