#include "python/random/samplers.h"

namespace jitney::python {
namespace {

#define JITNEY_GENERATOR_SAMPLER(name) JITNEY_SAMPLER(generator_##name, random_##name)
JITNEY_GENERATOR_SAMPLER(beta);
JITNEY_GENERATOR_SAMPLER(chisquare);
JITNEY_GENERATOR_SAMPLER(exponential);
JITNEY_GENERATOR_SAMPLER(f);
JITNEY_GENERATOR_SAMPLER(gamma);
JITNEY_GENERATOR_SAMPLER(geometric);
JITNEY_GENERATOR_SAMPLER(gumbel);
JITNEY_GENERATOR_SAMPLER(hypergeometric);
JITNEY_GENERATOR_SAMPLER(laplace);
JITNEY_GENERATOR_SAMPLER(logistic);
JITNEY_GENERATOR_SAMPLER(logseries);
JITNEY_GENERATOR_SAMPLER(negative_binomial);
JITNEY_GENERATOR_SAMPLER(noncentral_chisquare);
JITNEY_GENERATOR_SAMPLER(noncentral_f);
JITNEY_GENERATOR_SAMPLER(pareto);
JITNEY_GENERATOR_SAMPLER(poisson);
JITNEY_GENERATOR_SAMPLER(power);
JITNEY_GENERATOR_SAMPLER(rayleigh);
JITNEY_GENERATOR_SAMPLER(standard_cauchy);
JITNEY_GENERATOR_SAMPLER(standard_exponential);
JITNEY_GENERATOR_SAMPLER(standard_exponential_f);
JITNEY_GENERATOR_SAMPLER(standard_exponential_fill);
JITNEY_GENERATOR_SAMPLER(standard_exponential_fill_f);
JITNEY_GENERATOR_SAMPLER(standard_exponential_inv_fill);
JITNEY_GENERATOR_SAMPLER(standard_exponential_inv_fill_f);
JITNEY_GENERATOR_SAMPLER(standard_gamma);
JITNEY_GENERATOR_SAMPLER(standard_gamma_f);
JITNEY_GENERATOR_SAMPLER(standard_normal_f);
JITNEY_GENERATOR_SAMPLER(standard_normal_fill_f);
JITNEY_GENERATOR_SAMPLER(standard_t);
JITNEY_GENERATOR_SAMPLER(triangular);
JITNEY_GENERATOR_SAMPLER(vonmises);
JITNEY_GENERATOR_SAMPLER(wald);
JITNEY_GENERATOR_SAMPLER(weibull);
JITNEY_GENERATOR_SAMPLER(zipf);
JITNEY_SAMPLER(generator_random, random_standard_uniform);
JITNEY_SAMPLER(generator_random_f, random_standard_uniform_f);
JITNEY_SAMPLER(generator_random_fill, random_standard_uniform_fill);
JITNEY_SAMPLER(generator_random_fill_f, random_standard_uniform_fill_f);

double generator_standard_exponential_inv(bitgen_t* source) {
  double drawn = 0;
  random_standard_exponential_inv_fill(source, 1, &drawn);
  return drawn;
}
JITNEY_NATIVE(generator_standard_exponential_inv);

float generator_standard_exponential_inv_f(bitgen_t* source) {
  float drawn = 0;
  random_standard_exponential_inv_fill_f(source, 1, &drawn);
  return drawn;
}
JITNEY_NATIVE(generator_standard_exponential_inv_f);

double generator_uniform(bitgen_t* source, double low, double high) { return random_uniform(source, low, high - low); }
JITNEY_NATIVE(generator_uniform);

} // namespace

int64_t generator_binomial(BitGenerator& source, int64_t trials, double p) {
  constinit thread_local binomial_t last_set_up{};
  return random_binomial(for_numpy(source), p, trials, &last_set_up);
}
JITNEY_NATIVE(generator_binomial);

} // namespace jitney::python
