# State names, and the matching of labels to them.

check_labels <- function(labels, what) {
  if (anyNA(labels) || anyDuplicated(labels)) {
    odd <- labels[is.na(labels) | duplicated(labels)][1]
    abort("model", what, " must be distinct and not missing, but one is ", quoted(odd), ".")
  }
  labels
}

# `rbind(a, c(1, 2))` names some rows by accident; only a full set of names counts.
full_names <- function(labels) {
  if (all(nzchar(labels))) labels
}

# The order that puts `labels` in the order of `states`.
match_states <- function(labels, states, what, noun = "states") {
  if (is.null(labels) || is.null(states) || identical(labels, states)) {
    return(NULL)
  }
  if (!setequal(labels, states) || length(labels) != length(states)) {
    abort(
      "model",
      sprintf("The names of %s (%s) ", what, listed(quoted(labels))),
      sprintf("are not the %s' names (%s).", noun, listed(quoted(states)))
    )
  }
  match(states, labels)
}

first_names <- function(x) {
  full_names(if (is.null(dim(x))) names(x) else dimnames(x)[[1]])
}
