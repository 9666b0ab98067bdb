# A short cut for a plain model and bare numbers, which `src/rust/src/tidy.rs` reads as they are.

tidy_rules <- mget(
  c("format_version", "largest_number", "fewest_compressed_states"),
  inherits = TRUE
)
tidy_rules$families <- univariate_families

tidy_spec <- function(model, data, id, threads) {
  list(model = model, data = data, id = id, threads = check_threads(threads), rules = tidy_rules)
}

# `engine(spec)`, or NULL where the input needs more work or the engine fails. The general spec then
# converts the input, or explains the failure.
if_tidy <- function(model, data, id, threads, unknown, engine) {
  if (missing(model) || !is.list(model) || !identical(unknown, "error")) {
    return(NULL)
  }
  unless_declined(engine(tidy_spec(model, data, id, threads)))
}

# The settings that leave a given model and its data as they are.
tidy_settings <- c("x", "id", "method", "max_iter", "tol", "unknown", "threads", "progress")

# The spec for a fit from a plain model, or NULL.
tidy_fit_spec <- function(settings, obs) {
  model <- settings[["x"]]
  is_plain <- is.list(model) &&
    is.null(.subset2(model, "constraints")) &&
    !anyNA(match(names(settings), tidy_settings))
  if (!is_plain || !identical(settings[["unknown"]] %||% "error", "error")) {
    return(NULL)
  }
  spec <- tidy_spec(model, obs$data, settings[["id"]], settings[["threads"]])
  parameters <- unless_declined(engine_parameters(spec))
  if (!is.null(parameters)) c(spec, list(parameters = parameters, obs = obs))
}

unless_declined <- function(result) {
  if (!inherits(result, "hmmkit_failure")) {
    result
  } else if (result$kind == "interrupted") {
    checked(result)
  }
}
