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
      "This needs ",
      bytes(failure$bytes),
      " in one piece, which is more than there is.",
      hint = "Use fewer rows, states or paths at a time."
    ),
    impossible = stop_impossible(spec$obs, failure$row),
    stationary = abort(
      "model",
      "The chain has no unique stationary distribution.",
      hint = "It has two or more sets of states that it can never leave."
    ),
    if (!is.null(spec$model)) explain_model(spec$model, failure$what)
  )
  abort("data", "The data could not be read: the engine found ", failure$what %||% "no answer", ".")
}

stop_impossible <- function(obs, row) {
  abort(
    "impossible",
    code(obs$arg),
    " is impossible under the model at ",
    locate(obs, obs$order[row] %||% row),
    ".",
    hint = "No state that the chain can be in there emits that observation.",
    fields = list(row = obs$order[row] %||% row)
  )
}

# Random results flow from R's own generator, so that `set.seed()` fixes them.
draw_seed <- function() {
  as.double(sample.int(.Machine$integer.max, 1))
}
