#' The segments of a decoded path
#'
#' @inheritParams hmm_decode
#' @return A data frame with a row for each run of one state: its `state`, its `start` and `end`
#'   positions within the sequence, its `length`, and the `mean_posterior` probability of that state
#'   over the run. With several sequences, an `id` column comes first.
#' @examples
#' hmm_segments(hmm_fit(Nile, n_states = 2))
#' @export
hmm_segments <- function(
  model,
  data = NULL,
  id = NULL,
  ...,
  method = c("viterbi", "posterior"),
  unknown = "error",
  threads = NULL
) {
  check_no_dots(...)
  method <- check_choice(method, c("viterbi", "posterior"), "method")
  spec <- prepare(model, data, id, threads, unknown)
  obs <- spec$obs
  posterior <- state_probabilities(spec)
  path <- as.integer(decoded_states(spec, method, posterior))
  ends <- sort(union(which(path[-1] != path[-obs$rows]), cumsum(obs$lengths[obs$lengths > 0])))
  sizes <- diff(c(0L, ends))
  sequence <- sequence_at(obs$lengths, ends)
  end <- ends - first_rows(obs)[sequence] + 1L
  sums <- cumsum(posterior[cbind(seq_along(path), path)])[ends]
  segments <- data.frame(
    state = as_states(path[ends], model$states),
    start = end - sizes + 1L,
    end = end,
    length = sizes,
    mean_posterior = pmin(diff(c(0, sums)) / sizes, 1)
  )
  if (has_sequences(obs)) cbind(id = sequence_labels(obs)[sequence], segments) else segments
}
