# Two states of each family of one number, beside R's own functions for it.
#
# `logs(y)` and `cdf(y)` are matrices of values by states, and `extremes` lie far in the tails.

family_case <- function(emission, density, cdf, parameters, mean, extremes, discrete = FALSE) {
  by_state <- function(f, y, ...) {
    of_state <- function(k) do.call(f, c(list(y), lapply(parameters, `[`, k), list(...)))
    cbind(of_state(1), of_state(2))
  }
  list(
    emission = emission,
    logs = function(y) by_state(density, y, log = TRUE),
    cdf = function(y) by_state(cdf, y),
    mean = mean,
    extremes = extremes,
    discrete = discrete
  )
}

# A family whose constructor takes the arguments of R's functions.
r_case <- function(emit, stem, parameters, mean, extremes, discrete = FALSE) {
  functions <- lapply(paste0(c("d", "p"), stem), match.fun)
  emission <- do.call(emit, parameters)
  family_case(emission, functions[[1]], functions[[2]], parameters, mean, extremes, discrete)
}

with_zero_mass <- function(case) {
  mass <- c(0.3, 0.05)
  plain <- case
  masses <- function(y) matrix(mass, length(y), 2, byrow = TRUE)
  arguments <- unclass(case$emission)[-1]
  case$emission <- do.call(
    paste0("emit_", case$emission$family),
    c(arguments, list(zero_mass = mass))
  )
  case$logs <- function(y) {
    logs <- log1p(-masses(y)) + plain$logs(y)
    at_zero <- log(masses(y) + if (plain$discrete) exp(logs) else 0)
    ifelse(cbind(y, y) == 0, at_zero, logs)
  }
  case$cdf <- function(y) masses(y) * (y >= 0) + (1 - masses(y)) * plain$cdf(y)
  case$mean <- (1 - mass) * plain$mean
  case$extremes <- c(0, plain$extremes)
  case
}

von_mises_density <- function(x, mu, kappa, log = FALSE) {
  logs <- -2 * kappa * sin((x - mu) / 2)^2 - log(2 * pi * besselI(kappa, 0, expon.scaled = TRUE))
  if (log) logs else exp(logs)
}

t_case <- function(df = c(3, 30), location = c(0, 5), scale = c(1, 2)) {
  family_case(
    emit_t(df, location, scale),
    function(x, df, location, scale, log) dt((x - location) / scale, df, log = TRUE) - log(scale),
    function(x, df, location, scale) pt((x - location) / scale, df),
    list(df = df, location = location, scale = scale),
    mean = location,
    extremes = c(-1e100, -1e8, 0, 1e-9, 40, 1e100)
  )
}

von_mises_case <- function(mu = c(-2, 1), kappa = c(0.7, 8)) {
  cdf <- function(x, mu, kappa) {
    area <- function(to) integrate(von_mises_density, -pi, to, mu, kappa, rel.tol = 1e-11)$value
    vapply(x, area, 1)
  }
  parameters <- list(mu = mu, kappa = kappa)
  extremes <- c(-pi, -1, 0, 1.001, pi, 6)
  family_case(emit_vonmises(mu, kappa), von_mises_density, cdf, parameters, NULL, extremes)
}

mixture_case <- function() {
  weight <- rbind(c(0.3, 0.7), c(0.9, 0.1))
  mean <- rbind(c(-2, 1), c(4, 8))
  sd <- rbind(c(1, 0.5), c(1, 3))
  density <- function(x, k, log) {
    of <- function(x) log_sum_exp(log(weight[k, ]) + dnorm(x, mean[k, ], sd[k, ], log = TRUE))
    vapply(x, function(x) if (is.na(x)) NA_real_ else of(x), 1)
  }
  cdf <- function(x, k) vapply(x, function(x) sum(weight[k, ] * pnorm(x, mean[k, ], sd[k, ])), 1)
  emission <- emit_normal_mixture(weight, mean, sd)
  family_case(emission, density, cdf, list(k = 1:2), rowSums(weight * mean), c(-1e6, -60, 0, 300))
}

custom_exponential <- function() {
  emit_custom(
    list(rate = c(2, 0.2)),
    log_density = function(y, par) dexp(y, par$rate, log = TRUE),
    draw = function(n, par) rexp(n, par$rate),
    cdf = function(y, par) pexp(y, par$rate),
    mean = function(par) 1 / par$rate
  )
}

far_reals <- c(-1e100, -1e6, -40, 0, 1e-300, 2.5, 45, 1e100)
far_counts <- c(0, 1, 2, 15, 16, 170, 171, 1e4, 1e6, 3e9, 1e15)
far_positives <- c(1e-300, 1e-20, 0.001, 1, 50, 1e4, 1e30)
far_shares <- c(1e-300, 1e-12, 0.3, 0.5, 1 - 1e-12, 1 - 2^-53)

family_cases <- function() {
  counts <- function(...) r_case(..., discrete = TRUE)
  weibull <- list(shape = c(0.8, 3), scale = c(1, 6))
  cases <- list(
    poisson = counts(emit_poisson, "pois", list(lambda = c(1.5, 9)), c(1.5, 9), far_counts),
    binomial = counts(
      emit_binomial,
      "binom",
      list(size = c(20, 20), prob = c(0.1, 0.6)),
      c(2, 12),
      0:20
    ),
    negbinomial = counts(
      emit_negbinomial,
      "nbinom",
      list(size = c(2, 9), mu = c(1, 12)),
      c(1, 12),
      far_counts
    ),
    gamma = r_case(
      emit_gamma,
      "gamma",
      list(shape = c(0.7, 9), rate = c(2, 3)),
      c(0.35, 3),
      far_positives
    ),
    lognormal = r_case(
      emit_lognormal,
      "lnorm",
      list(meanlog = c(0, 2), sdlog = c(0.5, 0.3)),
      exp(c(0.125, 2.045)),
      far_positives
    ),
    weibull = r_case(
      emit_weibull,
      "weibull",
      weibull,
      weibull$scale * gamma(1 + 1 / weibull$shape),
      far_positives[-1]
    ),
    beta = r_case(
      emit_beta,
      "beta",
      list(shape1 = c(0.8, 6), shape2 = c(3.2, 2)),
      c(0.2, 0.75),
      far_shares
    )
  )
  inflated <- stats::setNames(lapply(cases, with_zero_mass), paste(names(cases), "with zeros"))
  others <- list(
    normal = r_case(emit_normal, "norm", list(mean = c(0, 3), sd = c(1, 2)), c(0, 3), far_reals),
    t = t_case(),
    vonmises = von_mises_case(),
    mixture = mixture_case(),
    custom = family_case(
      custom_exponential(),
      dexp,
      pexp,
      list(rate = c(2, 0.2)),
      c(0.5, 5),
      far_positives
    )
  )
  c(cases, inflated, others)
}

# The package's log-densities: each value is a sequence that starts in a known state.
package_logs <- function(emission, y) {
  from <- function(initial) {
    model <- hmm_model(diag(2), emission, initial)
    unname(hmm_loglik(model, y, id = seq_len(NROW(y)), by_sequence = TRUE))
  }
  cbind(from(c(1, 0)), from(c(0, 1)))
}

# Of the variables that each row has.
mvnormal_logs <- function(y, mean, sigma) {
  of_row <- function(row) {
    seen <- !is.na(row)
    if (!any(seen)) {
      return(0)
    }
    part <- sigma[seen, seen, drop = FALSE]
    -(log(det(2 * pi * part)) + mahalanobis(row[seen], mean[seen], part)) / 2
  }
  unname(apply(y, 1, of_row))
}
