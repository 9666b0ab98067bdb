# The engine returns its failures as data. They become conditions here.

checked <- function(result, spec = NULL) {
  if (inherits(result, "hmmkit_failure")) stop_engine(result, spec) else result
}

stop_engine <- function(failure, spec) {
  switch(
    failure$kind,
    interrupted = rlang::interrupt(),
    memory = abort(
      "memory",
      sprintf("This needs %s more memory, which could not be had.", bytes(failure$bytes)),
      hint = "Use fewer rows, states or paths at a time."
    ),
    impossible = stop_impossible(spec$obs, failure$row),
    stationary = abort(
      "model",
      "The chain has no unique stationary distribution.",
      hint = "It has two or more sets of states that it can never leave."
    ),
    if (!is.null(spec$model)) explain_model(spec$model)
  )
  abort("data", "The data could not be read: the engine found ", failure$what %||% "no answer", ".")
}

stop_impossible <- function(obs, sorted_row) {
  row <- obs$order[sorted_row] %||% sorted_row
  abort(
    "impossible",
    sprintf("`%s` is impossible under the model at %s.", obs$arg, locate(obs, row)),
    hint = "No state that the chain can be in there emits that observation.",
    fields = list(row = row)
  )
}

# Random results flow from R's own generator, so that `set.seed()` fixes them.
draw_seed <- function() {
  as.double(sample.int(.Machine$integer.max, 1))
}
