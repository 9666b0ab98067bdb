# hmmkit, through its public calls, with their checks and conversions.

options(hmmkit.threads = threads)

runners <- function(job) {
  model <- hmmkit_model(job)
  y <- job$y
  id <- if (length(job$lengths) > 1) sequence_ids(job)
  list(
    loglik = runner(function() hmmkit::hmm_loglik(model, y, id = id)),
    smooth = runner(function() hmmkit::hmm_smooth(model, y, id = id)),
    decode = runner(function() hmmkit::hmm_decode(model, y, id = id), as.integer),
    em = runner(
      function() {
        hmmkit::hmm_fit(model, y, id = id, method = "em", max_iter = em_iterations, tol = 0)
      },
      function(fit) fit$transition
    )
  )
}
