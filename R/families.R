# What R knows of each family of one number: its parameters in the engine's order, with their links,
# and its support. Covariates act on the first parameter, under the name `regress`.
univariate_families <- list(
  normal = list(links = c(mean = "identity", sd = "log"), support = "real", regress = "mean"),
  poisson = list(links = c(lambda = "log"), support = "count", regress = "lambda"),
  binomial = list(links = c(prob = "logit"), support = "count", regress = "prob"),
  negbinomial = list(links = c(mu = "log", size = "log"), support = "count", regress = "mu"),
  gamma = list(links = c(rate = "log", shape = "log"), support = "positive", regress = "mean"),
  lognormal = list(
    links = c(meanlog = "identity", sdlog = "log"),
    support = "positive",
    regress = "meanlog"
  ),
  weibull = list(links = c(scale = "log", shape = "log"), support = "positive", regress = "scale"),
  beta = list(links = c(shape1 = "log", shape2 = "log"), support = "unit"),
  t = list(
    links = c(location = "identity", scale = "log", df = "log"),
    support = "real",
    regress = "location"
  ),
  vonmises = list(links = c(mu = "identity", kappa = "log"), support = "angle")
)

# The positive parameters whose range includes zero.
may_be_zero <- c("lambda", "mu", "kappa")

family_options <- c(
  list(
    categorical = character(),
    mvnormal = "covariance",
    normal_mixture = "components",
    mvnormal_mixture = c("components", "covariance")
  ),
  Map(
    function(name, family) {
      takes_zero_mass <- family$support %in% c("count", "positive", "unit")
      c(if (name == "binomial") "size", if (takes_zero_mass) "zero_mass")
    },
    names(univariate_families),
    univariate_families
  )
)

covariance_types <- c("full", "diagonal", "tied")

#' A family with options
#'
#' Pass the result as `family` in [hmm_fit()] where a name alone is not enough.
#'
#' @param name One of `"categorical"`, `"normal"`, `"mvnormal"`, `"poisson"`, `"binomial"`,
#'   `"negbinomial"`, `"gamma"`, `"lognormal"`, `"weibull"`, `"beta"`, `"t"`, `"vonmises"`,
#'   `"normal_mixture"` and `"mvnormal_mixture"`.
#' @param ... Must be empty.
#' @param covariance For multivariate normals: `"full"` (the default), `"diagonal"`, or `"tied"`
#'   for one full matrix that all states share.
#' @param components For mixtures: the number of components in each state, 2 by default.
#' @param size For the binomial: the number of trials, or the name of a column that holds it. It
#'   is not needed for a response of zeros and ones, or one written `cbind(successes, failures)`.
#' @param zero_mass For counts, positive values and the beta: `TRUE` adds a point mass at zero,
#'   which for counts is zero inflation.
#' @return An object of class `hmmkit_family`.
#' @examples
#' hmm_fit(as.vector(discoveries), n_states = 2, family = hmm_family("poisson", zero_mass = TRUE))
#' hmm_fit(faithful, n_states = 2, family = hmm_family("mvnormal", covariance = "diagonal"))
#' @export
hmm_family <- function(
  name,
  ...,
  covariance = NULL,
  components = NULL,
  size = NULL,
  zero_mass = NULL
) {
  check_no_dots(...)
  if (missing(name)) {
    stop_missing("name")
  }
  name <- check_choice(name, c(names(family_options), use.names = FALSE), "family")
  options <- list(
    covariance = if (!is.null(covariance)) check_choice(covariance, covariance_types, "covariance"),
    components = if (!is.null(components)) check_count(components, "components", most = 100),
    size = if (!is.null(size)) check_trials(size),
    zero_mass = if (!is.null(zero_mass)) check_flag(zero_mass, "zero_mass")
  )
  options <- options[lengths(options) > 0]
  unused <- setdiff(names(options), family_options[[name]])
  if (length(unused) > 0) {
    abort("argument", "The ", name, " family has no option ", code(unused[1]), ".")
  }
  structure(c(list(name = name), options), class = "hmmkit_family")
}

check_trials <- function(size) {
  if (missing(size)) {
    stop_missing("size")
  }
  if (rlang::is_string(size)) {
    return(size)
  }
  # One for each state is a natural way to write the same number.
  if (is.numeric(size) && length(unique(size)) == 1) {
    size <- size[[1]]
  }
  as.double(check_count(size, "size"))
}

support_of <- function(emission) {
  univariate_families[[emission$family]]$support %||% "real"
}

is_multivariate <- function(family) {
  family == "mvnormal" || family == "mvnormal_mixture"
}
