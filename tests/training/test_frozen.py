import pytest
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM

from speakeasy_batch.models.hardware import has_onednn
from speakeasy_batch.training.frozen import freeze_lower_layers, quantise_frozen_layers
from testbed.tiny_models import tiny_gpt2, tiny_llama


@pytest.mark.skipif(not has_onednn(torch.device("cpu")), reason="needs a CPU with x86's int8")
@pytest.mark.parametrize("make", [tiny_gpt2, tiny_llama])
@pytest.mark.parametrize("frozen_layers", [0, 1])
def test_the_loss_and_its_gradients_are_near_autograds(make, frozen_layers, tmp_path):
    torch.manual_seed(0)
    adapter = LoraConfig(target_modules="all-linear", init_lora_weights=False, fan_in_fan_out=make is tiny_gpt2)
    model = get_peft_model(AutoModelForCausalLM.from_pretrained(make(tmp_path)), adapter).eval()
    ids = torch.randint(100, (4, 9))
    freeze_lower_layers(model, frozen_layers)

    def loss_and_gradient():
        trained = [weight for weight in model.parameters() if weight.requires_grad]
        gradients = torch.autograd.grad(model(input_ids=ids, labels=ids).loss, trained)
        with torch.no_grad():
            return model(input_ids=ids, labels=ids).loss, torch.cat([gradient.flatten() for gradient in gradients])

    exact_loss, exact_gradient = loss_and_gradient()
    quantise_frozen_layers(model)
    loss, gradient = loss_and_gradient()
    assert abs(loss - exact_loss) < 0.005
    assert 0 < (gradient - exact_gradient).norm() < 0.15 * exact_gradient.norm()


@pytest.mark.parametrize("make", [tiny_gpt2, tiny_llama])
def test_a_step_leaves_the_states_of_frozen_layers_as_they_were(make, tmp_path):
    torch.manual_seed(0)
    adapter = LoraConfig(target_modules="all-linear", init_lora_weights=False, fan_in_fan_out=make is tiny_gpt2)
    model = get_peft_model(AutoModelForCausalLM.from_pretrained(make(tmp_path)), adapter).eval()
    ids = torch.randint(100, (4, 9))
    freeze_lower_layers(model, 1)
    before = model(input_ids=ids, labels=ids, output_hidden_states=True)
    before.loss.backward()
    torch.optim.SGD(model.parameters(), lr=1.0).step()
    after = model(input_ids=ids, output_hidden_states=True).hidden_states
    assert torch.equal(after[1], before.hidden_states[1])
    assert not torch.allclose(after[2], before.hidden_states[2])
