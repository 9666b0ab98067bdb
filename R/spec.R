# The list from which the engine builds a model on data. `src/rust/src/spec.rs` reads it.

# Besides the engine's fields, a spec carries its `model` and `obs`, for error messages.
make_spec <- function(model, obs, threads = NULL, unknown = "error", blocks = NULL) {
  force(obs)
  options <- list(
    threads = check_threads(threads),
    unknown = check_choice(unknown, c("error", "missing"), "unknown")
  )
  # Nothing below can fail in R's own way unless the model's fields have been edited.
  withCallingHandlers(
    assemble_spec(unclass(model), obs, options, blocks %||% model_blocks(model)),
    error = function(error) if (!inherits(error, "hmmkit_error")) stop_unforeseen(error, model)
  )
}

stop_unforeseen <- function(error, model) {
  if (grepl("cannot allocate|vector memory", conditionMessage(error))) {
    abort("memory", "The data do not fit in memory.", hint = conditionMessage(error))
  }
  explain_model(model)
}

assemble_spec <- function(model, obs, options, blocks) {
  n <- length(model$states)
  emissions <- lapply(seq_along(emissions_of(model)), emission_spec, model, obs, options)
  if (!is.null(obs$known)) {
    options$unknown <- "error"
    known <- symbol_spec(obs$known, model$states, n, "`known_states`", obs, options, noun = "state")
    emissions <- c(emissions, list(c(family = "known", known)))
  }
  list(
    n = n,
    lengths = obs$lengths,
    threads = options$threads,
    parameters = flatten(blocks),
    weights = obs$weights,
    emissions = emissions,
    initial = if (!is.null(model$covariates$initial)) {
      logit_spec(model, "initial", obs)
    } else if (isTRUE(model$stationary)) {
      list(kind = "stationary")
    },
    transition = if (!is.null(model$covariates$transition)) {
      logit_spec(model, "transition", obs)
    } else {
      blocks[[if (isTRUE(model$stationary)) 1 else 2]]$pattern
    },
    model = model,
    obs = obs
  )
}

# The spec for a function that takes a model and data.
prepare <- function(model, data, id, threads, unknown) {
  check_model(model)
  make_spec(model, model_observations(model, data, id), threads, unknown)
}

# Unknown symbols are treated as they were in the fit.
prepare_as_fitted <- function(fit, data = NULL, id = NULL) {
  prepare(fit, data, id, NULL, fit$settings[["unknown"]] %||% "error")
}

# The spec for some whole sequences, or for a stretch of one.
slice_spec <- function(spec, rows, sequences, lengths = spec$lengths[sequences]) {
  slice <- function(part, rows) {
    for (field in intersect(names(part), c("y", "logs", "sizes", "x", "offset"))) {
      part[[field]] <- if (!is.null(part[[field]])) take(unclass(whole(part[[field]])), rows)
    }
    for (field in intersect(names(part), c("design", "inner"))) {
      part[[field]] <- slice(part[[field]], rows)
    }
    part[c("values", "unconditioned")] <- NULL
    part
  }
  spec$emissions <- lapply(spec$emissions, slice, rows)
  spec["transition"] <- list(slice(spec$transition, rows))
  spec["initial"] <- list(slice(spec$initial, sequences))
  spec["weights"] <- list(spec$weights[sequences])
  spec$lengths <- lengths
  spec
}
