import pyro.distributions as dist
import torch

from course_lib.bayes.fitting import sandbox
from course_lib.bayes.level import SPANS, MovingLevel, recent_sums


def test_recent_sums_end_just_before_each_row():
    values = torch.arange(400.0).reshape(200, 2)
    sums = recent_sums(values)
    for row in (0, 3, 199):
        for i, span in enumerate(SPANS):
            assert torch.equal(sums[row, i], values[max(row - span, 0) : row].sum(0))


def test_a_forecast_continues_the_process_that_log_prob_scores():
    """Scoring the past and a drawn future together must give back the very shocks drawn."""

    class Recorded(dist.Independent):
        def sample(self, shape):
            self.drawn = super().sample(shape)
            return self.drawn

        def log_prob(self, value):
            self.scored = value
            return super().log_prob(value)

    with sandbox(0):
        shocks = Recorded(dist.Normal(torch.zeros(3), 1), 1)
        weights = dist.Dirichlet(torch.ones(2 * len(SPANS) + 1)).sample((1, 3))
        level = MovingLevel(torch.rand(230, 3) + 0.5, weights, torch.rand(230, 3) + 0.5, shocks)
        past = torch.randn(1, 200, 3)
        level.log_prob(torch.cat([past[0], level.prefix_condition(past).sample()]))
    torch.testing.assert_close(shocks.scored[200:], shocks.drawn, atol=1e-4, rtol=0)


def test_with_all_weight_on_the_last_row_it_is_a_random_walk():
    weights = torch.eye(len(SPANS) + 1)[0].reshape(1, 1, -1)
    shocks = dist.Normal(torch.zeros(1), 1).to_event(1)
    level = MovingLevel(torch.ones(50, 1), weights, torch.full((50, 1), 2.0), shocks)
    steps = torch.linspace(-3, 3, 50)[:, None]
    torch.testing.assert_close(
        level.log_prob(steps.cumsum(0)), dist.Normal(0, 2).log_prob(steps).sum()
    )
