# Fitting on a cluster. Each worker keeps a spec for its own sequences, under the fit's key.

# Rows that a worker sends back, from which levels, designs and starts are learnt.
sample_rows <- 24000

on_workers <- function(workers, call) {
  answers <- blaming("cluster", "A worker of the cluster failed or could not be reached.", call)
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

start_workers <- function(cluster, data, settings) {
  if (is.null(cluster)) {
    if (is.function(data)) {
      abort("data", "`data` is a function, which only a `cluster` can use.")
    }
    return(NULL)
  }
  if (!inherits(cluster, "cluster") || length(cluster) == 0) {
    stop_argument("cluster", "a cluster of the parallel package", cluster)
  }
  the$fits <- (the$fits %||% 0) + 1
  workers <- list2env(
    list(cluster = cluster, key = paste("fit", Sys.getpid(), the$fits)),
    parent = emptyenv()
  )
  libraries <- c(dirname(getNamespaceInfo("hmmkit", "path")), .libPaths())
  load <- bquote(format(getNamespaceVersion(loadNamespace("hmmkit", c(.libPaths(), .(libraries))))))
  versions <- on_workers(workers, parallel::clusterCall(cluster, eval, load))
  if (!all(unlist(versions) == getNamespaceVersion("hmmkit"))) {
    abort("cluster", "The workers have another version of hmmkit.")
  }
  if (is.function(data)) {
    extras <- settings[intersect(c("id", "known_states", "weights"), names(settings))]
    if (!all(vapply(extras, rlang::is_string, TRUE))) {
      abort(
        "argument",
        "When workers load the data, `id`, `known_states` and `weights` must be column names."
      )
    }
    samples <- apply_workers(
      workers,
      "worker_load",
      seq_along(cluster),
      load = data,
      count = length(cluster),
      extras = extras
    )
    sample <- as_observations(do.call(c, samples))
    sample$id_column <- extras[["id"]]
    workers$sample <- with_row_extras(sample, extras[["known_states"]], extras[["weights"]])
  }
  workers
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
      "A custom family cannot be fitted on a `cluster`: its `fit` function needs all the rows at once."
    )
  }
  spec <- problem$spec
  if (is.null(workers$sample)) {
    # Whole sequences, in runs of about equal length.
    share <- ceiling(
      (cumsum(as.double(spec$lengths)) - spec$lengths / 2) / spec$obs$rows * length(workers$cluster)
    )
    parts <- unname(split(seq_along(spec$lengths), pmax(share, 1)))
    parts <- Filter(function(sequences) sum(spec$lengths[sequences]) > 0, parts)
    workers$cluster <- workers$cluster[seq_along(parts)]
    workers$skipped <- first_rows(spec$obs)[vapply(parts, `[`, 1L, 1)] - 1
    spec[c("model", "obs")] <- NULL
    specs <- Map(
      function(sequences, skipped) {
        slice_spec(spec, skipped + seq_len(sum(spec$lengths[sequences])), sequences)
      },
      parts,
      workers$skipped
    )
    apply_workers(workers, "worker_keep", specs)
  } else {
    problem$spec <- without_tables(spec)
    counts <- call_workers(workers, "worker_build", problem$model, problem$scalings, spec$threads)
    workers$nobs <- sum(unlist(counts))
  }
  hard <- problem$plan$method == "viterbi"
  with_remote(
    problem,
    function(parameters) worker_expectation(workers, parameters, hard),
    if (is.null(workers$sample)) "everything" else "sample"
  )
}

worker_expectation <- function(workers, parameters, hard) {
  # After a failure here, answers may still be on their way, and a further call would read those.
  workers$is_waiting <- TRUE
  answers <- call_workers(workers, "worker_expect", parameters, hard)
  workers$is_waiting <- FALSE
  failed <- Position(function(answer) inherits(answer, "hmmkit_failure"), answers)
  if (!is.na(failed)) {
    answers[[failed]]$row <- answers[[failed]]$row + workers$skipped[failed]
    if (answers[[failed]]$kind == "memory") {
      stop_engine(answers[[failed]])
    }
    return(answers[[failed]])
  }
  list(
    loglik = sum(vapply(answers, `[[`, 1, "loglik")),
    stats = Reduce(`+`, lapply(answers, `[[`, "stats"))
  )
}

worker_loglik <- function(workers, parameters) {
  worker_expectation(workers, parameters, hard = FALSE)$loglik
}

# The statistics of a table of counts depend on the largest count, which workers would not agree on.
without_tables <- function(spec) {
  spec$emissions <- lapply(spec$emissions, function(emission) {
    emission[names(emission) != "largest"]
  })
  spec
}

# What follows runs on the workers.

worker_keep <- function(spec, key) {
  the[[key]] <- spec
  NULL
}

worker_forget <- function(key) {
  rm(list = intersect(key, names(the)), envir = the)
}

worker_load <- function(worker, key, load, count, extras) {
  obs <- as_observations(
    blaming("data", "The function that loads the data failed.", load(worker, count)),
    extras[["id"]]
  )
  the[[key]] <- with_row_extras(obs, extras[["known_states"]], extras[["weights"]])
  data <- in_sequence_order(whole(obs$data), obs)
  head <- seq_len(min(obs$rows, ceiling(sample_rows / count)))
  # Each level and each column's extremes must be in the sample, wherever they first occur.
  telling <- function(x) {
    rows <- if (is.null(dim(x))) checked(engine_distinct(x, 5000, NULL))
    c(
      if (length(rows) <= 5000 || is_text(x)) rows,
      if (is.numeric(x)) (c(which.min(x), which.max(x)) - 1) %% obs$rows + 1
    )
  }
  others <- setdiff(
    unlist(lapply(
      if (is.data.frame(data)) data[names(data) != c(extras[["id"]], "")[1]] else list(data),
      telling
    )),
    head
  )
  sequences <- findInterval(head - 1, cumsum(obs$lengths))
  lapply(c(unname(split(head, sequences)), as.list(others)), take, x = data)
}

worker_build <- function(key, model, scalings, threads) {
  spec <- make_spec(model, the[[key]], threads)
  the[[key]] <- with_scaled_designs(without_tables(spec), scalings)
  count_observed(spec)
}

worker_expect <- function(key, parameters, hard) {
  spec <- the[[key]]
  spec$parameters <- parameters
  answer <- engine_expect(spec, hard)
  # Only this worker knows where its own rows are.
  if (identical(answer[["kind"]], "impossible") && !is.null(spec$obs)) {
    checked(answer, spec)
  } else {
    answer
  }
}
