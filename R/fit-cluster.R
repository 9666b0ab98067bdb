# Fitting on a cluster: the workers do the E-step, and this process the rest.

on_workers <- function(workers, call) {
  # After a failure here, answers may still be on their way, and a further call would read those.
  workers$is_waiting <- TRUE
  answers <- blaming("cluster", "A worker of the cluster failed or could not be reached.", call)
  workers$is_waiting <- FALSE
  for (k in seq_along(answers)) {
    if (inherits(answers[[k]], "hmmkit_error")) {
      answers[[k]]$message <- paste0("On worker ", k, ": ", answers[[k]]$message)
      stop(answers[[k]])
    }
    if (inherits(answers[[k]], c("error", "errorValue"))) {
      abort("cluster", "Worker ", k, " of the cluster failed.", hint = toString(answers[[k]][[1]]))
    }
  }
  answers
}

# Only a name travels, and the worker finds the function in its own copy of the package.
worker_entry <- function(name, ...) {
  tryCatch(get(name, envir = asNamespace("hmmkit"))(...), error = identity)
}
environment(worker_entry) <- baseenv()

call_workers <- function(workers, name, ...) {
  on_workers(workers, parallel::clusterCall(workers$cluster, worker_entry, name, workers$key, ...))
}

apply_workers <- function(workers, name, each, ...) {
  on_workers(
    workers,
    parallel::clusterApply(workers$cluster, each, worker_entry, name = name, key = workers$key, ...)
  )
}

start_workers <- function(cluster) {
  if (is.null(cluster)) {
    return(NULL)
  }
  if (!inherits(cluster, "cluster") || length(cluster) == 0) {
    stop_argument("cluster", "a cluster of the parallel package", cluster)
  }
  the$fits <- (the$fits %||% 0) + 1
  key <- paste("fit", Sys.getpid(), the$fits)
  workers <- list2env(list(cluster = cluster, key = key), parent = emptyenv())
  libraries <- c(dirname(getNamespaceInfo("hmmkit", "path")), .libPaths())
  version <- bquote(getNamespaceVersion(loadNamespace("hmmkit", c(.libPaths(), .(libraries)))))
  greeting <- call("paste", key, version)
  for (answer in on_workers(workers, parallel::clusterCall(cluster, eval, greeting))) {
    if (!rlang::is_string(answer) || !startsWith(answer, paste0(key, " "))) {
      abort(
        "cluster",
        "The cluster is still answering an earlier call that was cut short.",
        hint = "Make a new cluster."
      )
    }
    if (answer != paste(key, getNamespaceVersion("hmmkit"))) {
      abort("cluster", "The workers have another version of hmmkit.")
    }
  }
  workers
}

# Returns a sample of what the workers loaded.
load_on_workers <- function(workers, load, settings) {
  if (is.null(workers)) {
    abort("data", "`data` is a function, which only a `cluster` can use.")
  }
  extras <- settings[intersect(c("id", "known_states", "weights"), names(settings))]
  if (!all(vapply(extras, rlang::is_string, TRUE))) {
    abort(
      "argument",
      "When workers load the data, `id`, `known_states` and `weights` must be column names."
    )
  }
  count <- length(workers$cluster)
  samples <- apply_workers(
    workers,
    "worker_load",
    seq_len(count),
    load = load,
    count = count,
    extras = extras
  )
  sample <- as_observations(do.call(c, samples))
  sample$id_column <- extras[["id"]]
  workers$sample <- with_row_extras(sample, extras[["known_states"]], extras[["weights"]])
  workers$sample
}

release_workers <- function(workers) {
  if (!is.null(workers) && !isTRUE(workers$is_waiting)) {
    try(call_workers(workers, "worker_forget"), silent = TRUE)
  }
}

with_workers <- function(problem, workers) {
  if (length(problem$customs) > 0) {
    abort(
      "argument",
      "A custom family cannot be fitted on a `cluster`.",
      hint = "Its `fit` function needs all the rows at once."
    )
  }
  if (is.null(workers$sample)) {
    share_sequences(workers, problem$spec)
  } else {
    problem$spec <- without_tables(problem$spec)
    options <- list(threads = problem$spec$threads, unknown = problem$unknown)
    counts <- call_workers(workers, "worker_build", problem$model, problem$scalings, options)
    workers$nobs <- sum(unlist(counts))
  }
  hard <- problem$plan$method == "viterbi"
  expect <- function(parameters) worker_expectation(workers, parameters, hard)
  with_remote(problem, expect, if (is.null(workers$sample)) "everything" else "sample")
}

# Whole sequences, in runs of about equal length. A worker that gets none is still called each
# time, since a mirai cluster deals its calls to its workers in turn.
share_sequences <- function(workers, spec) {
  count <- length(workers$cluster)
  middles <- cumsum(as.double(spec$lengths)) - spec$lengths / 2
  owners <- pmax(ceiling(middles / spec$obs$rows * count), 1)
  firsts <- first_rows(spec$obs)
  spec[c("model", "obs")] <- NULL
  share <- function(worker) {
    sequences <- which(owners == worker)
    rows <- sum(spec$lengths[sequences])
    skipped <- firsts[sequences[1]] - 1
    part <- if (rows > 0) slice_spec(spec, skipped + seq_len(rows), sequences)
    list(worker = worker, skipped = skipped, spec = part)
  }
  apply_workers(workers, "worker_keep", lapply(seq_len(count), share))
}

worker_expectation <- function(workers, parameters, hard) {
  answers <- call_workers(workers, "worker_expect", parameters, hard)
  senders <- vapply(answers, function(answer) answer$worker %||% 0L, 1L)
  if (!setequal(senders, seq_along(answers))) {
    abort("cluster", "A worker of the cluster has lost its sequences, or did not answer.")
  }
  # A fixed order of summing keeps the last bits the same.
  found <- Filter(length, lapply(answers[order(senders)], `[[`, "found"))
  failure <- Find(function(part) inherits(part, "hmmkit_failure"), found)
  if (identical(failure$kind, "memory")) {
    stop_engine(failure)
  }
  failure %||%
    list(
      loglik = sum(vapply(found, `[[`, 1, "loglik")),
      stats = Reduce(`+`, lapply(found, `[[`, "stats"))
    )
}

# The statistics of a table of counts depend on the largest count, which workers would not agree on.
without_tables <- function(spec) {
  spec$emissions <- lapply(spec$emissions, function(emission) {
    emission[names(emission) != "largest"]
  })
  spec
}
