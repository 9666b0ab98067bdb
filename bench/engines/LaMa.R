# LaMa, where installed. It takes densities, whose computing is on the clock, and has no EM.

runners <- function(job) {
  id <- if (length(job$lengths) > 1) sequence_ids(job)
  on_densities <- function(algorithm) {
    runner(function() algorithm(job$initial, job$transition, job_densities(job), trackID = id))
  }
  list(
    loglik = on_densities(LaMa::forward),
    smooth = on_densities(LaMa::stateprobs),
    decode = on_densities(LaMa::viterbi)
  )
}
