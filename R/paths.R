#' Alternative paths
#'
#' `hmm_best_paths()` finds the `k` most probable paths of states, and `hmm_sample_paths()` draws
#' paths from their posterior distribution. Both show how sure the Viterbi path is.
#'
#' @inheritParams hmm_loglik
#' @param k The number of paths. Fewer are returned if no more are possible.
#' @param n The number of draws.
#' @return `hmm_best_paths()`: a list of `paths`, an integer matrix with a row for each row of
#'   `data` and a column for each path, and their `log_prob` jointly with the data, best first. With
#'   `id`, a path runs through all the sequences; a list of sequences gives a list of such results.
#'
#'   `hmm_sample_paths()`: such a matrix, or a list of them.
#' @examples
#' fit <- hmm_fit(Nile, n_states = 2)
#' best <- hmm_best_paths(fit, k = 3)
#' round(exp(best$log_prob - hmm_loglik(fit)), 3)
#'
#' # The year in which the flow dropped.
#' table(1871 + colSums(hmm_sample_paths(fit, n = 1000) == 2))
#' @export
hmm_best_paths <- function(
  model,
  data = NULL,
  id = NULL,
  k = 5,
  ...,
  unknown = "error",
  threads = NULL
) {
  check_no_dots(...)
  k <- check_count(k, "k", most = 1e6)
  spec <- prepare(model, data, id, threads, unknown)
  check_size(as.double(max(spec$lengths)) * spec$n * k, "The table of best paths")
  each <- checked(engine_best_paths(spec, k), spec)
  if (isTRUE(spec$obs$as_list)) {
    return(stats::setNames(each, spec$obs$ids))
  }
  best <- if (length(each) == 1) each[[1]] else combine_paths(each, k)
  best$paths <- in_input_order(best$paths, spec$obs)
  best
}

# The k best ways to take one path from each sequence.
combine_paths <- function(each, k) {
  total <- 0
  choices <- vector("list", length(each))
  for (s in seq_along(each)) {
    # Rank i of one list with rank j of another is beaten by i * j - 1 other pairs.
    counts <- pmin(k %/% seq_along(total), length(each[[s]]$log_prob))
    pairs <- cbind(rep(seq_along(total), counts), sequence(counts))
    sums <- total[pairs[, 1]] + each[[s]]$log_prob[pairs[, 2]]
    kept <- utils::head(order(sums, decreasing = TRUE), k)
    choices[[s]] <- pairs[kept, , drop = FALSE]
    total <- sums[kept]
  }
  rank <- seq_along(total)
  for (s in rev(seq_along(each))) {
    each[[s]] <- each[[s]]$paths[, choices[[s]][rank, 2], drop = FALSE]
    rank <- choices[[s]][rank, 1]
  }
  list(paths = do.call(rbind, each), log_prob = total)
}

#' @rdname hmm_best_paths
#' @export
hmm_sample_paths <- function(
  model,
  data = NULL,
  id = NULL,
  n = 1,
  ...,
  unknown = "error",
  threads = NULL
) {
  check_no_dots(...)
  n <- check_count(n, "n")
  spec <- prepare(model, data, id, threads, unknown)
  check_size(spec$obs$rows * n, "The matrix of paths")
  shaped_like_input(checked(engine_sample_paths(spec, n, draw_seed()), spec), spec$obs)
}
