"""One optimiser step: the losses, the guard against non-finite values, the schedule and the average."""

import math
from collections.abc import Mapping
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

from .graphs import RecordedBackward, compile_blocks
from .optimizers import build_optimizers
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
            optimizers = build_optimizers(module, settings)
            self.modules.append(accelerator.prepare(module))
            self.optimizers.extend(map(accelerator.prepare, optimizers))
        self.curve = learning_rate_curve(recipe, self.optimizers[0].optimizer).lr_lambdas[0]
        self.parameters = [list(module.parameters()) for module in self.modules]
        self.buffers = list(chain.from_iterable(module.buffers() for module in self.modules))
        self.ema = EMAModel(self.parameters[0], decay=settings.ema_decay, foreach=True) if settings.ema_decay else None
        if self.ema:
            accelerator.register_for_checkpointing(self.ema)
        compile_blocks(network, recipe.compile_blocks)
        alone = accelerator.num_processes == recipe.gradient_accumulation == 1
        self.records = recipe.cuda_graph and accelerator.device.type == "cuda" and alone and not accelerator.scaler
        self.recorded: RecordedBackward | None = None

    def step(self, batch: Mapping[str, Tensor], number: int, progress: float) -> dict[str, float] | None:
        """Learn from one batch. Returns None, with nothing changed, if the gradients are not finite."""
        learning_rate = self._set_learning_rate(number, progress)
        statistics = [buffer.clone() for buffer in self.buffers]  # a bad batch also spoils BatchNorm's
        terms = self._replay(batch) if self.records else self._accumulate(batch)
        # Gradients are already averaged, so every process takes the same decision.
        self.accelerator.unscale_gradients()
        limit = self.recipe.optimizer.max_grad_norm or math.inf
        norms = [nn.utils.clip_grad_norm_(parameters, limit, foreach=True) for parameters in self.parameters]
        figures = _read(terms | {"gradient_norm": torch.stack(norms).sum()})
        finite = math.isfinite(figures["gradient_norm"])
        for optimizer in self.optimizers if finite else ():
            optimizer.optimizer.step()  # the wrapper would unscale fp16 gradients a second time
        if self.accelerator.scaler:
            self.accelerator.scaler.update()
        if not finite:
            for buffer, before in zip(self.buffers, statistics, strict=True):
                buffer.copy_(before)
            return None
        if self.ema:
            self.ema.step(self.parameters[0])
        return figures | {"learning_rate": learning_rate}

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
            for group in optimizer.param_groups:
                group["lr"] = rate * group.get("rate_share", 1)
        return rate

    def _replay(self, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
        self.recorded = self.recorded or RecordedBackward(self._backward, batch, self.modules)
        return self.recorded(batch)

    def _accumulate(self, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
        for optimizer in self.optimizers:
            optimizer.zero_grad()
        rounds, totals = self.recipe.gradient_accumulation, dict[str, Tensor]()
        for index in range(rounds):
            part = {name: tensor.chunk(rounds)[index] for name, tensor in batch.items()}
            with ExitStack() as stack:
                for module in self.modules if index < rounds - 1 else ():
                    stack.enter_context(self.accelerator.no_sync(module))
                for name, value in self._backward(part, 1 / rounds).items():
                    totals[name] = totals.get(name, 0) + value / rounds
        return totals

    def _backward(self, batch: Mapping[str, Tensor], weight: float = 1) -> dict[str, Tensor]:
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
        return {name: term.detach() for name, term in terms.items()}


def _read(figures: dict[str, Tensor]) -> dict[str, float]:
    """The one place where a step waits for the device."""
    values = torch.stack([figure.float() for figure in figures.values()])
    if values.is_cuda:  # sleeping, where reading would spin, leaves the core to the crop cutters
        done = torch.cuda.Event(blocking=True)
        values = values.to("cpu", non_blocking=True)
        done.record()
        done.synchronize()
    return dict(zip(figures, values.tolist(), strict=True))
