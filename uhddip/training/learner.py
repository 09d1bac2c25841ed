"""One optimiser step: the losses, the guard against non-finite values, the schedule and the average."""

import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from itertools import chain

import torch
from accelerate import Accelerator
from accelerate.optimizer import AcceleratedOptimizer
from diffusers.optimization import get_scheduler
from diffusers.training_utils import EMAModel
from torch import Tensor, nn

from dehaze.discriminator import Discriminator, discriminator_loss, generator_loss
from dehaze.losses import PerceptualLoss, ms_ssim

from .recipe import Recipe


def learning_rate_curve(recipe: Recipe, optimizer: torch.optim.Optimizer) -> torch.optim.lr_scheduler.LambdaLR:
    settings = recipe.optimizer
    if settings.schedule == "halving":
        rules = [
            f"{0.5**number}:{round(share * recipe.steps)}" for number, share in enumerate(sorted(settings.milestones))
        ]
        return get_scheduler("piecewise_constant", optimizer, step_rules=",".join([*rules, str(0.5 ** len(rules))]))
    return get_scheduler(settings.schedule, optimizer, num_warmup_steps=0, num_training_steps=recipe.steps)


class Learner:
    """Everything that changes as a network learns is registered with the accelerator, which saves and restores it."""

    def __init__(self, network: nn.Module, recipe: Recipe, accelerator: Accelerator) -> None:
        self.recipe, self.accelerator, self.network = recipe, accelerator, network
        self.perceptual = None
        if recipe.losses.perceptual:
            self.perceptual = PerceptualLoss(recipe.losses.perceptual_model).to(accelerator.device)
        self.discriminator = Discriminator() if recipe.losses.adversarial else None
        self.modules: list[nn.Module] = []
        self.optimizers: list[AcceleratedOptimizer] = []
        settings = recipe.optimizer
        for module in filter(None, (network, self.discriminator)):
            module.to(accelerator.device).to(memory_format=torch.channels_last).train()
            optimizer = torch.optim.AdamW(
                module.parameters(),
                settings.learning_rate,
                settings.betas,
                weight_decay=settings.weight_decay,
                fused=True,
            )
            self.modules.append(accelerator.prepare(module))
            self.optimizers.append(accelerator.prepare(optimizer))
        self.curve = learning_rate_curve(recipe, self.optimizers[0].optimizer).lr_lambdas[0]
        self.parameters = list(network.parameters())
        self.buffers = list(chain.from_iterable(module.buffers() for module in self.modules))
        self.ema = EMAModel(self.parameters, decay=settings.ema_decay, foreach=True) if settings.ema_decay else None
        if self.ema:
            accelerator.register_for_checkpointing(self.ema)

    def step(self, rounds: Sequence[Mapping[str, Tensor]], number: int, progress: float) -> dict[str, float] | None:
        """Learn from one batch, given in rounds of accumulation. Returns None, with nothing changed, if not finite."""
        learning_rate = self._set_learning_rate(number, progress)
        statistics = [buffer.clone() for buffer in self.buffers]  # a bad batch also spoils BatchNorm's
        totals: dict[str, Tensor] = {}
        for index, batch in enumerate(rounds, 1):
            with ExitStack() as stack:
                for module in self.modules if index < len(rounds) else ():
                    stack.enter_context(self.accelerator.no_sync(module))
                for name, value in self._backward(batch, 1 / len(rounds)).items():
                    totals[name] = totals.get(name, 0) + value.detach() / len(rounds)
        # Gradients are already averaged, so every process takes the same decision.
        self.accelerator.unscale_gradients()
        limit = self.recipe.optimizer.max_grad_norm or math.inf
        norms = [nn.utils.clip_grad_norm_(module.parameters(), limit, foreach=True) for module in self.modules]
        finite = bool(sum(norms, totals["loss"].new_zeros(())).isfinite())
        scaler = self.accelerator.scaler
        for optimizer in self.optimizers:
            if finite:
                optimizer.optimizer.step()  # the wrapper would unscale fp16 gradients a second time
            optimizer.zero_grad()
        if scaler:
            scaler.update()
        if not finite:
            for buffer, before in zip(self.buffers, statistics, strict=True):
                buffer.copy_(before)
            return None
        if self.ema:
            self.ema.step(self.parameters)
        return {name: float(value) for name, value in totals.items()} | {"learning_rate": learning_rate}

    def after_resuming(self) -> None:
        if self.ema:
            self.ema.to(self.accelerator.device)  # the accelerator restores it onto the CPU

    def copy_weights_to(self, twin: nn.Module) -> None:
        """Give a twin of the network the weights that users get: the average, if there is one."""
        twin.load_state_dict(self.network.state_dict())
        if self.ema:
            self.ema.copy_to(twin.parameters())

    def _set_learning_rate(self, number: int, progress: float) -> float:
        # The rate depends on the run's progress alone, so it has no state to save and can follow a time budget.
        settings = self.recipe.optimizer
        share = self.curve(round(progress * self.recipe.steps)) * min(1, (number + 1) / (settings.warmup_steps + 1))
        rate = settings.final_learning_rate + (settings.learning_rate - settings.final_learning_rate) * share
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = rate
        return rate

    def _backward(self, batch: Mapping[str, Tensor], weight: float) -> dict[str, Tensor]:
        weights, labels = self.recipe.losses, batch["labels"]
        output = self.modules[0](**batch)
        restored, terms = output.reconstruction, {"network": output.loss}
        if weights.ms_ssim:
            terms["ms_ssim"] = 1 - ms_ssim(restored, labels)
        if self.perceptual:
            with self.accelerator.autocast():
                terms["perceptual"] = self.perceptual(restored, labels)
        if self.discriminator:
            # Judged beside the real pictures, as in its own training, since its BatchNorm ties a batch together.
            self.discriminator.requires_grad_(False)
            _, on_restored = self.discriminator(torch.cat([labels, restored])).chunk(2)
            terms["adversarial"] = generator_loss(on_restored, weights.adversarial_form)
            self.discriminator.requires_grad_(True)
        terms["loss"] = torch.stack([getattr(weights, name) * term for name, term in terms.items()]).sum()
        self.accelerator.backward(weight * terms["loss"])
        if self.discriminator:
            on_real, on_restored = self.modules[1](torch.cat([labels, restored.detach()])).chunk(2)
            terms["discriminator"] = discriminator_loss(on_real, on_restored, weights.adversarial_form)
            self.accelerator.backward(weight * terms["discriminator"])
        return terms
