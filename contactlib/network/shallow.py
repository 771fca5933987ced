"""A shallow perceptron, to compare the paper's network with."""

from torch import Tensor, nn
from torch.nn import functional as F

from contactlib.network.architecture import Architecture
from contactlib.network.paper import masked


class TwoStagePerceptron(nn.Module):
    """A stand-in for MetaPSICOV, on our features.

    Stage one scores each pair from its own features, through one hidden layer. Stage two has one hidden layer too,
    and also sees stage one's scores in an 11 x 11 window.
    """

    def __init__(self, a: Architecture) -> None:
        super().__init__()
        self.first = nn.Conv2d(a.width, 1, 1)
        self.window = nn.Conv2d(1, a.width, 11, padding=5)
        self.own = nn.Conv2d(a.width, a.width, 1)

    def forward(self, pair: Tensor, mask: Tensor | None) -> Tensor:
        score = self.first(F.relu(pair))
        return self.own(pair) + self.window(masked((score + score.mT).sigmoid(), mask))
