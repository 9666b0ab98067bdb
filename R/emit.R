#' Emission families
#'
#' Each describes the observation in every state, for [hmm_model()]. Parameters have a value for
#' each state, and where one of them does, another may have a single value for all. They are named
#' as in R's own density functions, and become the object's fields. Names on a parameter name the
#' states.
#'
#' The t density is `dt((x - location) / scale, df) / scale`. The von Mises density, for angles in
#' radians, is \eqn{\exp(\kappa \cos(x - \mu)) / (2 \pi I_0(\kappa))}. With a `zero_mass` of `z`,
#' an observation is zero with probability `z` and otherwise comes from the family, which for counts
#' can also give zero. A t with `df` of 1 or less has no mean, and fitted values and forecasts use
#' its `location`.
#'
#' @param prob For `emit_categorical()`, a matrix of states by symbols whose rows sum to 1. Its
#'   column names are the symbols. Otherwise, the chance of success.
#' @param mean,sd,lambda,mu,shape,rate,meanlog,sdlog,shape1,shape2,df,location,kappa The parameters.
#' @param scale A scale. The gamma stores it as `rate = 1 / scale`.
#' @param size For the binomial, the number of trials or the name of the column that holds it. For
#'   the negative binomial, its dispersion; a `prob` given with it is stored as `mu`.
#' @param zero_mass The probability of an exact zero in each state, or `NULL` for none.
#' @param ... Must be empty.
#' @return An object of class `hmmkit_emission`.
#' @seealso [emit_mvnormal()], [emit_normal_mixture()] and [emit_custom()] for the other families.
#' @examples
#' emit_categorical(rbind(fair = c(heads = 0.5, tails = 0.5), bent = c(0.8, 0.2)))
#'
#' waiting <- emit_normal(mean = c(short = 55, long = 80), sd = 6)
#' hmm_loglik(hmm_model(rbind(c(0.1, 0.9), c(0.6, 0.4)), waiting), faithful$waiting)
#' @name emit
NULL

new_emission <- function(family, fields) {
  structure(c(list(family = family), fields[lengths(fields) > 0]), class = "hmmkit_emission")
}

# Doubles with their labels, and none of the other attributes of a table or a time series.
array_or_vector <- function(x) {
  if (length(dim(x)) > 1) array(as.double(x), dim(x), dimnames(x)) else as_plain_vector(x)
}

check_state_values <- function(x, arg, range) {
  if (sum(dim(x) > 1) > 1) {
    stop_argument(arg, "a vector with a value for each state", x)
  }
  as_plain_vector(check_parameter(x, arg, range))
}

check_parameter <- function(x, arg, range) {
  if (!is.numeric(x) || length(x) == 0) {
    stop_argument(arg, "numeric", x)
  }
  x <- array_or_vector(x)
  switch(
    range,
    identity = check_entries(x, arg, "finite numbers", is.finite),
    log = check_entries(x, arg, "positive, finite numbers", function(v) v >= 1e-300 & v <= 1e300),
    nonnegative = check_entries(x, arg, "finite numbers, none negative", function(v) {
      v >= 0 & v < Inf
    }),
    logit = check_entries(x, arg, "probabilities", function(v) v >= 0 & v <= 1)
  )
}

# Gives every field one row for each state, in one order.
align_fields <- function(fields) {
  sizes <- vapply(fields, NROW, 1L)
  if (any(sizes != max(sizes) & sizes != 1)) {
    abort(
      "model",
      "The parameters must describe the same number of states, ",
      sprintf("but %s.", listed(paste(code(names(fields)), "has", sizes)))
    )
  }
  labels <- lapply(fields, function(x) if (NROW(x) == max(sizes)) first_names(x))
  states <- check_labels(Find(Negate(is.null), labels), "State names")
  align <- function(x, labels, name) {
    if (NROW(x) < max(sizes)) {
      return(unname(take(x, rep(1, max(sizes)))))
    }
    take(x, match_states(labels, states, code(name)))
  }
  Map(align, fields, labels, names(fields))
}

# Reads the constructor's arguments from its frame.
univariate_emission <- function(family, frame = parent.frame()) {
  ranges <- univariate_families[[family]]$links
  ranges[names(ranges) %in% may_be_zero & ranges == "log"] <- "nonnegative"
  if (!is.null(frame$zero_mass)) {
    ranges["zero_mass"] <- "logit"
  }
  read <- function(arg, range) {
    if (identical(frame[[arg]], rlang::missing_arg())) {
      stop_missing(arg)
    }
    check_state_values(frame[[arg]], arg, range)
  }
  new_emission(family, align_fields(Map(read, names(ranges), ranges)))
}

#' @rdname emit
#' @export
emit_categorical <- function(prob, ...) {
  check_no_dots(...)
  categorical_emission(prob, "prob")
}

categorical_emission <- function(prob, arg) {
  prob <- check_probability_rows(prob, arg)
  check_labels(colnames(prob), paste("The column names of", code(arg)))
  check_labels(first_names(prob), "State names")
  new_emission("categorical", list(prob = prob))
}

#' @rdname emit
#' @export
emit_normal <- function(mean, sd = 1, ...) {
  check_no_dots(...)
  univariate_emission("normal")
}

#' @rdname emit
#' @export
emit_poisson <- function(lambda, zero_mass = NULL, ...) {
  check_no_dots(...)
  univariate_emission("poisson")
}

#' @rdname emit
#' @export
emit_binomial <- function(size, prob, zero_mass = NULL, ...) {
  check_no_dots(...)
  emission <- univariate_emission("binomial")
  emission$size <- check_trials(size)
  emission
}

check_one_of <- function(given) {
  if (sum(given) != 1) {
    abort("argument", "Give exactly one of ", listed(code(names(given))), ".")
  }
}

#' @rdname emit
#' @export
emit_negbinomial <- function(size, prob, mu, zero_mass = NULL, ...) {
  check_no_dots(...)
  check_one_of(c(prob = !missing(prob), mu = !missing(mu)))
  if (missing(mu) && !missing(size)) {
    given <- align_fields(list(
      size = check_state_values(size, "size", "log"),
      prob = check_state_values(check_parameter(prob, "prob", "logit"), "prob", "log")
    ))
    mu <- given$size * (1 - given$prob) / given$prob
  }
  univariate_emission("negbinomial")
}

#' @rdname emit
#' @export
emit_gamma <- function(shape, rate = 1, scale, zero_mass = NULL, ...) {
  check_no_dots(...)
  if (!missing(scale)) {
    check_one_of(c(rate = !missing(rate), scale = TRUE))
    rate <- 1 / check_state_values(scale, "scale", "log")
  }
  univariate_emission("gamma")
}

#' @rdname emit
#' @export
emit_lognormal <- function(meanlog, sdlog = 1, zero_mass = NULL, ...) {
  check_no_dots(...)
  univariate_emission("lognormal")
}

#' @rdname emit
#' @export
emit_weibull <- function(shape, scale = 1, zero_mass = NULL, ...) {
  check_no_dots(...)
  univariate_emission("weibull")
}

#' @rdname emit
#' @export
emit_beta <- function(shape1, shape2, zero_mass = NULL, ...) {
  check_no_dots(...)
  univariate_emission("beta")
}

#' @rdname emit
#' @export
emit_t <- function(df, location = 0, scale = 1, ...) {
  check_no_dots(...)
  univariate_emission("t")
}

#' @rdname emit
#' @export
emit_vonmises <- function(mu, kappa, ...) {
  check_no_dots(...)
  univariate_emission("vonmises")
}
