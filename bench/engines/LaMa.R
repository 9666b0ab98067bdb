# LaMa, where installed. It takes densities, whose computing is on the clock, and has no EM.

runners <- function(job) {
  id <- if (length(job$lengths) > 1) sequence_ids(job)
  rows <- split(seq_len(NROW(job$y)), sequence_ids(job))
  loglik <- function() {
    LaMa::forward(job$initial, job$transition, job_densities(job), id, ad = FALSE, report = FALSE)
  }
  # Given `trackID`, its smoothing and Viterbi search all the data for each sequence's rows.
  each_sequence <- function(algorithm) {
    densities <- job_densities(job)
    pieces <- if (is.null(id)) list(densities) else lapply(rows, take_rows, y = densities)
    lapply(pieces, algorithm, delta = job$initial, Gamma = job$transition)
  }
  list(
    loglik = runner(loglik),
    smooth = runner(function() each_sequence(LaMa::stateprobs), bind_rows),
    decode = runner(function() each_sequence(LaMa::viterbi), unlist)
  )
}
