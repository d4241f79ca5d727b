"""Reference implementations for the book *Bayesian Learning*.

Names load on first use, so that ``course_lib.datasets`` and ``course_lib.plots`` can be
imported without the mathematics.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from course_lib import kernels as kernels
    from course_lib.approximate.black_box import VariationalGaussian as VariationalGaussian
    from course_lib.approximate.black_box import black_box_vi as black_box_vi
    from course_lib.approximate.classifier import (
        GaussianProcessClassifier as GaussianProcessClassifier,
    )
    from course_lib.approximate.laplace import LaplaceApproximation as LaplaceApproximation
    from course_lib.approximate.laplace import laplace_approximation as laplace_approximation
    from course_lib.approximate.mixture.fit import variational_mixture as variational_mixture
    from course_lib.approximate.mixture.prior import NormalWishart as NormalWishart
    from course_lib.approximate.mixture.result import VariationalMixture as VariationalMixture
    from course_lib.approximate.normal import VariationalNormal as VariationalNormal
    from course_lib.approximate.normal import variational_normal as variational_normal
    from course_lib.approximate.ratings import Ratings as Ratings
    from course_lib.approximate.ratings import filter_ratings as filter_ratings
    from course_lib.approximate.ratings import rate_players as rate_players
    from course_lib.approximate.topics import TopicModel as TopicModel
    from course_lib.approximate.topics import topic_model as topic_model
    from course_lib.approximate.warning import ConvergenceWarning as ConvergenceWarning
    from course_lib.bayesopt.acquisition import expected_improvement as expected_improvement
    from course_lib.bayesopt.acquisition import log_expected_improvement as log_expected_improvement
    from course_lib.bayesopt.acquisition import (
        probability_of_improvement as probability_of_improvement,
    )
    from course_lib.bayesopt.acquisition import upper_confidence_bound as upper_confidence_bound
    from course_lib.bayesopt.loop import maximize as maximize
    from course_lib.bayesopt.optimizer import Optimizer as Optimizer
    from course_lib.bayesopt.search import Search as Search
    from course_lib.bayesopt.search import Step as Step
    from course_lib.bayesopt.surrogate import TunedProcess as TunedProcess
    from course_lib.distributions.mixture import Mixture as Mixture
    from course_lib.distributions.negative_binomial import NegativeBinomial as NegativeBinomial
    from course_lib.distributions.normal import Normal as Normal
    from course_lib.distributions.student_t import StudentT as StudentT
    from course_lib.exact.beta import Beta as Beta
    from course_lib.exact.decisions import bayes_decision as bayes_decision
    from course_lib.exact.decisions import expected_loss as expected_loss
    from course_lib.exact.decisions import point_estimate as point_estimate
    from course_lib.exact.dirichlet import Dirichlet as Dirichlet
    from course_lib.exact.gamma import Gamma as Gamma
    from course_lib.exact.gaussian_mean import GaussianMean as GaussianMean
    from course_lib.exact.hypotheses import Hypotheses as Hypotheses
    from course_lib.exact.hypotheses import bernoulli_log_likelihood as bernoulli_log_likelihood
    from course_lib.exact.model_average import ModelAverage as ModelAverage
    from course_lib.exact.normal_inverse_gamma import NormalInverseGamma as NormalInverseGamma
    from course_lib.gp.process import GaussianProcess as GaussianProcess
    from course_lib.hierarchical.means import HierarchicalNormal as HierarchicalNormal
    from course_lib.hierarchical.rates import HierarchicalBetaBinomial as HierarchicalBetaBinomial
    from course_lib.nonparametric.buffet import buffet_log_probability as buffet_log_probability
    from course_lib.nonparametric.buffet import expected_dishes as expected_dishes
    from course_lib.nonparametric.buffet import indian_buffet as indian_buffet
    from course_lib.nonparametric.franchise import (
        chinese_restaurant_franchise as chinese_restaurant_franchise,
    )
    from course_lib.nonparametric.latent_features import LatentFeatures as LatentFeatures
    from course_lib.nonparametric.latent_features import latent_features as latent_features
    from course_lib.nonparametric.mixture.sampler import (
        DirichletProcessMixture as DirichletProcessMixture,
    )
    from course_lib.nonparametric.mixture.sampler import (
        dirichlet_process_mixture as dirichlet_process_mixture,
    )
    from course_lib.nonparametric.partitions import co_clustering as co_clustering
    from course_lib.nonparametric.partitions import consensus_partition as consensus_partition
    from course_lib.nonparametric.partitions import (
        variation_of_information as variation_of_information,
    )
    from course_lib.nonparametric.processes import chinese_restaurant as chinese_restaurant
    from course_lib.nonparametric.processes import expected_tables as expected_tables
    from course_lib.nonparametric.processes import (
        partition_log_probability as partition_log_probability,
    )
    from course_lib.nonparametric.processes import stick_breaking as stick_breaking
    from course_lib.regression.bases import polynomial_basis as polynomial_basis
    from course_lib.regression.bases import radial_basis as radial_basis
    from course_lib.regression.bayesian import BayesianLinearRegression as BayesianLinearRegression
    from course_lib.regression.empirical_bayes import maximize_evidence as maximize_evidence
    from course_lib.regression.linear import column_rank as column_rank
    from course_lib.regression.linear import least_squares as least_squares
    from course_lib.regression.linear import ridge as ridge
    from course_lib.regression.logistic import logistic_log_likelihood as logistic_log_likelihood
    from course_lib.regression.logistic import logistic_probability as logistic_probability
    from course_lib.regression.logistic import logistic_regression as logistic_regression
    from course_lib.regression.selection import inclusion_probabilities as inclusion_probabilities
    from course_lib.sampling.abc.adjustment import regression_adjust as regression_adjust
    from course_lib.sampling.abc.rejection import rejection_abc as rejection_abc
    from course_lib.sampling.abc.result import ABCSample as ABCSample
    from course_lib.sampling.abc.smc import abc_smc as abc_smc
    from course_lib.sampling.adaptive.chains import Chains as Chains
    from course_lib.sampling.adaptive.sample import sample as sample
    from course_lib.sampling.calibration import Calibration as Calibration
    from course_lib.sampling.calibration import (
        simulation_based_calibration as simulation_based_calibration,
    )
    from course_lib.sampling.chain import Chain as Chain
    from course_lib.sampling.change_points import ChangePointChain as ChangePointChain
    from course_lib.sampling.change_points import sample_change_points as sample_change_points
    from course_lib.sampling.cross_validation import LeaveOneOut as LeaveOneOut
    from course_lib.sampling.cross_validation import leave_one_out as leave_one_out
    from course_lib.sampling.diagnostics import effective_sample_size as effective_sample_size
    from course_lib.sampling.diagnostics import monte_carlo_error as monte_carlo_error
    from course_lib.sampling.diagnostics import rhat as rhat
    from course_lib.sampling.features import FeatureChain as FeatureChain
    from course_lib.sampling.features import sample_features as sample_features
    from course_lib.sampling.gibbs import gibbs as gibbs
    from course_lib.sampling.hamiltonian import hmc as hmc
    from course_lib.sampling.hamiltonian import leapfrog as leapfrog
    from course_lib.sampling.importance import importance_sample as importance_sample
    from course_lib.sampling.kalman import GaussianStates as GaussianStates
    from course_lib.sampling.kalman import LinearStateSpace as LinearStateSpace
    from course_lib.sampling.kalman import kalman_filter as kalman_filter
    from course_lib.sampling.kalman import kalman_smoother as kalman_smoother
    from course_lib.sampling.metropolis import metropolis as metropolis
    from course_lib.sampling.metropolis import metropolis_hastings as metropolis_hastings
    from course_lib.sampling.nuts import nuts as nuts
    from course_lib.sampling.parallel_tempering import TemperedChains as TemperedChains
    from course_lib.sampling.parallel_tempering import parallel_tempering as parallel_tempering
    from course_lib.sampling.pareto import pareto_k as pareto_k
    from course_lib.sampling.pareto import pareto_smooth as pareto_smooth
    from course_lib.sampling.particle_filter import ParticleHistory as ParticleHistory
    from course_lib.sampling.particle_filter import ParticleStates as ParticleStates
    from course_lib.sampling.particle_filter import particle_filter as particle_filter
    from course_lib.sampling.rejection import rejection_sample as rejection_sample
    from course_lib.sampling.slice import slice_sample as slice_sample
    from course_lib.sampling.tempered_smc import TemperedSample as TemperedSample
    from course_lib.sampling.tempered_smc import tempered_smc as tempered_smc
    from course_lib.sampling.transforms import Interval as Interval
    from course_lib.sampling.transforms import Ordered as Ordered
    from course_lib.sampling.transforms import Positive as Positive
    from course_lib.sampling.transforms import Simplex as Simplex
    from course_lib.sampling.transforms import Stacked as Stacked
    from course_lib.sampling.transforms import Transform as Transform
    from course_lib.sampling.transforms import Unconstrained as Unconstrained
    from course_lib.sampling.warning import SamplingWarning as SamplingWarning
    from course_lib.sampling.weighted_sample import WeightedSample as WeightedSample
    from course_lib.sampling.weights import effective_size_of_weights as effective_size_of_weights
    from course_lib.sampling.weights import normalize_weights as normalize_weights
    from course_lib.sampling.weights import resample as resample

__version__ = "0.2.0"

#: The public names, by the module that defines them.
_NAMES: dict[str, list[str]] = {
    "bayesopt.acquisition": [
        "expected_improvement",
        "log_expected_improvement",
        "probability_of_improvement",
        "upper_confidence_bound",
    ],
    "bayesopt.loop": ["maximize"],
    "bayesopt.optimizer": ["Optimizer"],
    "bayesopt.search": ["Search", "Step"],
    "bayesopt.surrogate": ["TunedProcess"],
    "distributions.mixture": ["Mixture"],
    "distributions.negative_binomial": ["NegativeBinomial"],
    "distributions.normal": ["Normal"],
    "distributions.student_t": ["StudentT"],
    "exact.beta": ["Beta"],
    "exact.decisions": ["bayes_decision", "expected_loss", "point_estimate"],
    "exact.dirichlet": ["Dirichlet"],
    "exact.gamma": ["Gamma"],
    "exact.gaussian_mean": ["GaussianMean"],
    "exact.hypotheses": ["Hypotheses", "bernoulli_log_likelihood"],
    "exact.model_average": ["ModelAverage"],
    "exact.normal_inverse_gamma": ["NormalInverseGamma"],
    "gp.process": ["GaussianProcess"],
    "hierarchical.means": ["HierarchicalNormal"],
    "hierarchical.rates": ["HierarchicalBetaBinomial"],
    "regression.bases": ["polynomial_basis", "radial_basis"],
    "regression.bayesian": ["BayesianLinearRegression"],
    "regression.empirical_bayes": ["maximize_evidence"],
    "regression.linear": ["column_rank", "least_squares", "ridge"],
    "regression.logistic": [
        "logistic_log_likelihood",
        "logistic_probability",
        "logistic_regression",
    ],
    "regression.selection": ["inclusion_probabilities"],
    "nonparametric.buffet": ["buffet_log_probability", "expected_dishes", "indian_buffet"],
    "nonparametric.franchise": ["chinese_restaurant_franchise"],
    "nonparametric.latent_features": ["LatentFeatures", "latent_features"],
    "nonparametric.processes": [
        "stick_breaking",
        "chinese_restaurant",
        "expected_tables",
        "partition_log_probability",
    ],
    "nonparametric.mixture.sampler": ["dirichlet_process_mixture", "DirichletProcessMixture"],
    "nonparametric.partitions": [
        "co_clustering",
        "consensus_partition",
        "variation_of_information",
    ],
    "sampling.abc.adjustment": ["regression_adjust"],
    "sampling.abc.rejection": ["rejection_abc"],
    "sampling.abc.result": ["ABCSample"],
    "sampling.abc.smc": ["abc_smc"],
    "sampling.calibration": ["Calibration", "simulation_based_calibration"],
    "sampling.chain": ["Chain"],
    "sampling.cross_validation": ["LeaveOneOut", "leave_one_out"],
    "sampling.change_points": ["ChangePointChain", "sample_change_points"],
    "sampling.diagnostics": ["effective_sample_size", "monte_carlo_error", "rhat"],
    "sampling.features": ["FeatureChain", "sample_features"],
    "sampling.gibbs": ["gibbs"],
    "sampling.hamiltonian": ["hmc", "leapfrog"],
    "sampling.importance": ["importance_sample"],
    "sampling.kalman": ["GaussianStates", "LinearStateSpace", "kalman_filter", "kalman_smoother"],
    "sampling.metropolis": ["metropolis", "metropolis_hastings"],
    "sampling.nuts": ["nuts"],
    "sampling.parallel_tempering": ["TemperedChains", "parallel_tempering"],
    "sampling.pareto": ["pareto_k", "pareto_smooth"],
    "sampling.particle_filter": ["ParticleHistory", "ParticleStates", "particle_filter"],
    "sampling.rejection": ["rejection_sample"],
    "sampling.slice": ["slice_sample"],
    "sampling.tempered_smc": ["TemperedSample", "tempered_smc"],
    "sampling.transforms": [
        "Interval",
        "Ordered",
        "Positive",
        "Simplex",
        "Stacked",
        "Transform",
        "Unconstrained",
    ],
    "sampling.warning": ["SamplingWarning"],
    "sampling.weighted_sample": ["WeightedSample"],
    "sampling.weights": ["effective_size_of_weights", "normalize_weights", "resample"],
    "sampling.adaptive.chains": ["Chains"],
    "sampling.adaptive.sample": ["sample"],
    "approximate.classifier": ["GaussianProcessClassifier"],
    "approximate.ratings": ["Ratings", "filter_ratings", "rate_players"],
    "approximate.laplace": ["LaplaceApproximation", "laplace_approximation"],
    "approximate.black_box": ["VariationalGaussian", "black_box_vi"],
    "approximate.topics": ["TopicModel", "topic_model"],
    "approximate.normal": ["VariationalNormal", "variational_normal"],
    "approximate.mixture.fit": ["variational_mixture"],
    "approximate.mixture.result": ["VariationalMixture"],
    "approximate.mixture.prior": ["NormalWishart"],
    "approximate.warning": ["ConvergenceWarning"],
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names}
_PUBLIC_MODULES = ("datasets", "kernels")

if not TYPE_CHECKING:
    __all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name in _MODULE_OF:
        return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
    if name in _PUBLIC_MODULES:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_MODULE_OF, *_PUBLIC_MODULES])
