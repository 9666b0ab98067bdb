# Spoils sound calls in one place at a time, and reports what the package must never do in return.

bad_values <- alist(
  NULL,
  NA,
  NA_character_,
  NaN,
  Inf,
  -Inf,
  -1,
  0,
  0.5,
  2e9,
  1e308,
  1e-320,
  TRUE,
  "",
  "{x} %s",
  "\xff",
  1i,
  as.raw(1:2),
  double(),
  character(),
  c(1, NA),
  c(1, NaN),
  c(-Inf, Inf),
  c(1e308, -1e308),
  c(a = 1, a = 2),
  c("a", "b"),
  factor(c("u", NA)),
  as.Date("2000-01-01") + 0:1,
  1:50,
  list(),
  list(NULL),
  list(1, "a"),
  list(a = list(1)),
  matrix(0, 0, 2),
  matrix(NA, 2, 2),
  matrix("a", 2, 2),
  matrix(1e308, 2, 2),
  matrix(list(1), 2, 2),
  array(1, c(2, 2, 2)),
  data.frame(),
  data.frame(y = I(list(1, 2:3)), x = 1:2),
  data.frame(y = c(1, Inf), x = NA),
  sum,
  quote(x),
  ~nowhere,
  emptyenv()
)

# Each is applied to a field whose value is `x`.
bad_edits <- alist(
  NULL,
  NA,
  "a",
  list(),
  sum,
  -1,
  x[0],
  x[-1],
  c(x, x),
  rev(x),
  unname(x),
  t(x),
  as.list(x),
  c(x),
  replace(x, 1, NA),
  replace(x, 1, NaN),
  replace(x, 1, Inf),
  replace(x, 1, "a"),
  x * 0,
  -x,
  x * 1e300,
  x + 1L,
  x > 0
)

# The positions of every field of a nested list, short of the data that it keeps.
field_paths <- function(x, path = integer()) {
  inner <- if (is.list(x) && (!is.data.frame(x) || length(path) == 0)) seq_along(x)
  c(
    if (length(path) > 0) list(path),
    do.call(c, lapply(inner, function(k) field_paths(x[[k]], c(path, k))))
  )
}

field_label <- function(x, path) {
  name <- function(k) c(names(if (k == 1) x else x[[path[seq_len(k - 1)]]])[path[k]], path[k])[1]
  paste(vapply(seq_along(path), function(k) as.character(name(k)), ""), collapse = "$")
}

edit_field <- function(object, path, edit) {
  field <- list(x = object[[path]])
  edited <- unclass(object)
  edited[[path]] <- tryCatch(suppressWarnings(eval(edit, field)), error = function(error) NULL)
  structure(edited, class = class(object))
}

# A sound call's arguments, each spoilt or left out, and the fields of its objects, each edited.
spoilings <- function(call, objects) {
  is_generic <- !startsWith(deparse(call[[1]]), "hmm_") && !startsWith(deparse(call[[1]]), "emit_")
  places <- seq_along(call)[-seq_len(1 + is_generic)]
  rows <- function(...) expand.grid(..., stringsAsFactors = FALSE)
  plan <- rows(place = places, path = list(NULL), change = 0:length(bad_values))
  for (place in seq_along(call)[-1]) {
    object <- if (is.name(call[[place]])) eval(call[[place]], objects)
    if (any(startsWith(class(object), "hmmkit_"))) {
      plan <- rbind(
        plan,
        rows(place = place, path = field_paths(object), change = seq_along(bad_edits))
      )
    }
  }
  plan
}

# The spoilt `call`, the `objects` that it sees, and a `label` from which to repeat it.
spoil <- function(call, objects, place, path, change) {
  if (is.null(path)) {
    call <- as.list(call)
    call[place] <- if (change > 0) bad_values[change]
    return(list(call = as.call(call), objects = objects, label = deparse1(as.call(call))))
  }
  name <- as.character(call[[place]])
  field <- paste0(name, "$", field_label(objects[[name]], path))
  label <- paste(deparse1(call), "after", field, "<-", deparse1(bad_edits[[change]]))
  objects[[name]] <- edit_field(objects[[name]], path, bad_edits[[change]])
  list(call = call, objects = objects, label = label)
}

has_nan <- function(x) {
  if (inherits(x, "ggplot")) {
    return(FALSE)
  }
  if (is.list(x)) any(vapply(unclass(x), has_nan, TRUE)) else is.double(x) && any(is.nan(x))
}

# Objects and tables may hand back a NaN that they were given, but nothing may make one.
fault_of <- function(spoilt, refusal_is_fault = FALSE) {
  attempt <- function() {
    utils::capture.output(value <- suppressMessages(eval(spoilt$call, spoilt$objects)))
    if (inherits(value, "ggplot")) {
      ggplot2::ggplot_build(value)
    }
    may_echo <- grepl("NaN", spoilt$label, fixed = TRUE) && is.object(value)
    is_inference <- startsWith(spoilt$label, "hmm_") && is.atomic(value)
    if (has_nan(value) && !may_echo || is_inference && anyNA(value)) "a silent NaN or NA"
  }
  tryCatch(
    suppressWarnings(attempt(), classes = "hmmkit_warning"),
    hmmkit_error = function(error) if (refusal_is_fault) conditionMessage(error),
    error = function(error) paste("error:", conditionMessage(error)),
    warning = function(warning) paste("warning:", conditionMessage(warning))
  )
}

# Tries `tries` spoilings of each call. The variable HMMKIT_BAD_INPUT_TRIES asks for more.
expect_survival <- function(calls, objects, tries) {
  # Backtraces would take most of the time.
  withr::local_options("rlang:::disable_trace_capture" = TRUE)
  withr::local_seed(1)
  tries <- as.numeric(Sys.getenv("HMMKIT_BAD_INPUT_TRIES", tries))
  for (call in calls) {
    sound <- list(call = call, objects = objects, label = deparse1(call))
    faults <- sprintf("%s: %s", sound$label, fault_of(sound, refusal_is_fault = TRUE))
    plan <- spoilings(call, objects)
    # Arguments get as many tries as fields, of which there are far more.
    kinds <- split(seq_len(nrow(plan)), lengths(plan$path) > 0)
    for (k in unlist(lapply(kinds, function(k) k[utils::head(sample(length(k)), tries)]))) {
      spoilt <- spoil(call, objects, plan$place[k], plan$path[[k]], plan$change[k])
      faults <- c(faults, sprintf("%s: %s", spoilt$label, fault_of(spoilt)))
    }
    testthat::expect(length(faults) == 0, paste(faults, collapse = "\n"))
  }
}
