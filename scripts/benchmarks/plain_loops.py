"""Whole processes written the usual way: torchvision's ImageFolder, a DataLoader and a loop. Also an own network."""

import sys

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader
from torchvision import datasets, models, transforms

SIDE, BATCH = 128, 64
DEVICE = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")


class Net(nn.Module):
    """A network as a researcher might write one."""

    def __init__(self, num_classes: int) -> None:
        super().__init__()
        blocks = [
            (nn.Conv2d(a, b, 3, padding=1), nn.BatchNorm2d(b), nn.ReLU(), nn.MaxPool2d(2))
            for a, b in ((3, 16), (16, 32), (32, 64))
        ]
        self.features = nn.Sequential(*(layer for block in blocks for layer in block))
        self.head = nn.Linear(64 * 4 * 4, num_classes)

    def forward(self, x: Tensor) -> Tensor:
        x = self.features(x)
        return self.head(x.view(len(x), -1))


def _loader(data: torch.utils.data.Dataset, workers: int, shuffle: bool = False) -> DataLoader:
    return DataLoader(data, BATCH, shuffle, num_workers=workers, multiprocessing_context="fork" if workers else None)


def _predict(model: nn.Module, loader: DataLoader) -> None:
    with torch.no_grad():
        for images, _ in loader:
            print(*model.eval()(images.to(DEVICE)).softmax(1).argmax(1).tolist(), sep="\n")


def _train(model: nn.Module, loader: DataLoader) -> None:
    optimizer = torch.optim.SGD(model.parameters(), 0.01, 0.9, weight_decay=5e-4)
    for images, labels in loader:
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(images.to(DEVICE)), labels.to(DEVICE)).backward()
        optimizer.step()


def main() -> None:
    job, folder, workers = sys.argv[1], sys.argv[2], int(sys.argv[3])
    normalise = [transforms.ToTensor(), transforms.Normalize((0.5,) * 3, (0.25,) * 3)]
    photos = transforms.Compose([transforms.Resize((SIDE, SIDE)), *normalise])
    if job == "own":
        model, data = (
            Net(10),
            [datasets.CIFAR10(folder, train, transforms.Compose(normalise)) for train in (True, False)],
        )
    else:
        splits = ("train", "test") if job == "epoch" else ("train",)
        model, data = models.resnet18(num_classes=10), [datasets.ImageFolder(f"{folder}/{s}", photos) for s in splits]
    if job != "predict":
        _train(model.to(DEVICE), _loader(data[0], workers, shuffle=True))
    _predict(model.to(DEVICE), _loader(data[-1], workers))


if __name__ == "__main__":
    main()
