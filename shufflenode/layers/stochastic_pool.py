"""Stochastic pooling (Zeiler and Fergus, ICLR 2013), one of the rivals that the ShuffleNode paper names."""

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, max_pool2d, pad


class StochasticPool(nn.Module):
    """Picks one of a window's rectified values, in proportion to its size; in eval, gives the expected pick."""

    def __init__(self, size: int, stride: int, pad: int = 0) -> None:
        super().__init__()
        self.size, self.stride, self.pad = size, stride, pad

    def forward(self, x: Tensor) -> Tensor:
        x, window = x.relu(), (self.size, self.stride, self.pad)
        if not self.training:
            means, squares = (avg_pool2d(values, *window, ceil_mode=True) for values in (x.float(), x.float() ** 2))
            return (squares / means.clamp_min(1e-20)).to(x.dtype)
        return self._draw(x) if self.size > self.stride else self._race(x, *window)

    @staticmethod
    def _race(x: Tensor, size: int, stride: int, padding: int) -> Tensor:
        """The largest of value / Exp(1) falls on each value in proportion to it."""
        keys = x.detach().float() / torch.empty_like(x, dtype=torch.float32).exponential_().clamp_min_(1e-20)
        winners = max_pool2d(keys, size, stride, padding, ceil_mode=True, return_indices=True)[1]
        return x.flatten(2).gather(2, winners.flatten(2)).view(winners.shape)

    def _draw(self, x: Tensor) -> Tensor:
        """Overlapping windows must draw independently, so each gets a copy of its values."""
        sides = max_pool2d(x[:1, :1].detach(), self.size, self.stride, self.pad, ceil_mode=True).shape[2:]
        below, right = (
            (out - 1) * self.stride + self.size - side for out, side in zip(sides, x.shape[2:], strict=True)
        )
        padded = pad(x, (self.pad, right - self.pad, self.pad, below - self.pad))
        places = [(row, column) for row in range(self.size) for column in range(self.size)]
        taps = [padded[:, :, r :: self.stride, c :: self.stride][:, :, : sides[0], : sides[1]] for r, c in places]
        totals = torch.stack([tap.detach() for tap in taps]).float().cumsum(0)
        chosen = (totals < totals[-1] * (1 - torch.rand_like(totals[-1]))).sum(0, keepdim=True)
        return torch.stack(taps).gather(0, chosen)[0]

    def extra_repr(self) -> str:
        return f"size={self.size}, stride={self.stride}, pad={self.pad}"
