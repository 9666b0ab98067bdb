# Covariates: a formula's design, learnt from the training data and applied to any data.
#
# A design keeps its `terms`, factor `levels` and `contrasts`, the data's `variables` that it needs,
# and its `columns`, with the terms that are their `sources` and their training `means`.

designs_of <- function(model) {
  c(lapply(model$covariates, `[[`, "design"), lapply(model[["responses"]], `[[`, "design"))
}

# The columns, other than responses, that the model reads.
covariate_names <- function(model) {
  sizes <- lapply(emissions_of(model), function(emission) {
    if (emission$family == "binomial" && is.character(emission$size)) emission$size
  })
  unique(unlist(c(lapply(designs_of(model), `[[`, "variables"), sizes), use.names = FALSE))
}

is_missing_value <- function(x) {
  if (is.matrix(x)) {
    rowSums(is.na(x)) > 0
  } else if (is_text(x)) {
    is.na(x) | x == ""
  } else {
    is.na(x)
  }
}

# The design's variables. One that is missing where it is not `needed` gets a stand-in.
covariate_frame <- function(variables, obs, needed) {
  absent <- setdiff(variables, colnames(obs$data))
  if (length(absent) > 0) {
    stop_no_column(absent[1], obs)
  }
  complete <- function(name) {
    x <- column_of(obs$data, name)
    if (!is.atomic(x)) {
      abort("data", "The covariate ", code(name), " must be a vector, not ", describe(x), ".")
    }
    gaps <- if (anyNA(x) || is_text(x)) which(is_missing_value(x))
    if (length(gaps) == 0) {
      return(x)
    }
    first <- c(gaps[needed()[gaps]], if (length(gaps) == obs$rows) 1)[1]
    if (!is.na(first)) {
      abort(
        "data",
        sprintf("The covariate `%s` is missing at %s.", name, locate(obs, first)),
        hint = c(
          "No row is dropped, since that would shift time.",
          "Fill it in, or split the sequence there."
        )
      )
    }
    take(x, replace(seq_len(obs$rows), gaps, seq_len(obs$rows)[-gaps][1]))
  }
  as_frame(lapply(stats::setNames(nm = variables), complete), obs$rows)
}

evaluate_terms <- function(design, frame, ...) {
  failed <- paste0("The formula ", code(design$label), " could not be applied to the data.")
  values <- blaming("data", failed, {
    stats::model.frame(design$terms, frame, na.action = stats::na.pass, ...)
  })
  if (nrow(values) != nrow(frame)) {
    abort(
      "data",
      failed,
      hint = sprintf("It gave %s, for %s.", counted(nrow(values), "row"), nrow(frame))
    )
  }
  values
}

new_design <- function(formula, obs, needed, of_chain = FALSE) {
  terms <- blaming("argument", "A formula is not valid.", expanded_terms(formula, obs))
  design <- list(terms = terms, label = deparse1(formula), of_chain = of_chain)
  design$variables <- column_variables(terms, colnames(obs$data))
  frame <- covariate_frame(design$variables, obs, needed)
  for (name in names(Filter(function(x) is.character(x) && looks_numeric(unique(x)), frame))) {
    text_as_numbers(frame[[name]], paste("The covariate", code(name)), obs)
    abort(
      "data",
      sprintf("The covariate `%s` holds numbers as text.", name),
      hint = "Use `as.numeric()`."
    )
  }
  frame <- evaluate_terms(design, frame, drop.unused.levels = TRUE)
  design$terms <- attr(frame, "terms")
  design$levels <- stats::.getXlevels(design$terms, frame)
  for (name in names(design$levels)[lengths(design$levels) < 2]) {
    abort(
      "data",
      sprintf("The covariate `%s` has only one level, so it has no effect to estimate.", name)
    )
  }
  x <- model_matrix(design, frame, obs, needed)$x
  design$contrasts <- attr(x, "contrasts")
  design$columns <- as.character(colnames(x))
  design$sources <- c("(Intercept)", labels(design$terms))[attr(x, "assign") + 1]
  design$means <- colMeans(take(x, which(needed())))
  design
}

model_matrix <- function(design, frame, obs, needed) {
  x <- blaming("data", paste0("The formula ", code(design$label), " could not be expanded."), {
    stats::model.matrix(design$terms, frame, contrasts.arg = design$contrasts)
  })
  # Row names would be a string for each row.
  rownames(x) <- NULL
  offset <- stats::model.offset(frame)
  # A term such as a lag has no value in a first row, which drives no move.
  if (isTRUE(design$of_chain) && !is.finite(sum(x))) {
    x[!is.finite(x) & !needed()] <- 0
  }
  if (!is.finite(sum(x, offset))) {
    all <- cbind(x, offset = offset)
    at <- arrayInd(which.max(ifelse(is.na(all), Inf, abs(all))), dim(all))
    abort(
      "data",
      sprintf("The term %s is %s at %s.", code(colnames(all)[at[2]]), all[at], locate(obs, at[1]))
    )
  }
  list(x = x, offset = if (!is.null(offset)) as.double(offset))
}

match_levels <- function(frame, design, obs) {
  for (name in names(design$levels)) {
    values <- factor(as.character(frame[[name]]), design$levels[[name]], exclude = NULL)
    if (anyNA(values)) {
      row <- which(is.na(values))[1]
      abort(
        "data",
        sprintf("The covariate `%s` has a level that the fit has not seen: ", name),
        sprintf("%s at %s.", quoted(as.character(frame[[name]][row])), locate(obs, row)),
        hint = paste0("Its levels are ", listed(quoted(design$levels[[name]])), ".")
      )
    }
    frame[[name]] <- values
  }
  frame
}

# A short piece of a stream may have no value of a covariate, and no row that needs one.
is_unread <- function(design, obs, needed) {
  is_empty <- function(name) {
    x <- column_of(obs$data, name)
    is.atomic(x) && is_missing_value(take(x, 1)) && all(is_missing_value(x))
  }
  all(design$variables %in% colnames(obs$data)) &&
    any(vapply(design$variables, is_empty, TRUE)) &&
    !any(needed())
}

# `x` and `offset` in sequence order. `needed()` says which rows of the input will be read.
design_values <- function(design, obs, needed) {
  if (is_unread(design, obs, needed)) {
    x <- matrix(0, obs$rows, length(design$columns), dimnames = list(NULL, design$columns))
    return(list(x = x, offset = if (!is.null(attr(design$terms, "offset"))) double(obs$rows)))
  }
  frame <- evaluate_terms(design, covariate_frame(design$variables, obs, needed))
  classes <- attr(design$terms, "dataClasses")
  for (name in setdiff(names(Filter(is_text, frame)), names(design$levels))) {
    abort(
      "data",
      sprintf("The covariate `%s` was %s in the fit, but is text here.", name, classes[[name]])
    )
  }
  values <- model_matrix(design, match_levels(frame, design, obs), obs, needed)
  if (!identical(as.character(colnames(values$x)), design$columns)) {
    abort("data", "The covariates of ", code(design$label), " have other types than in the fit.")
  }
  lapply(values, in_sequence_order, obs)
}

design_spec <- function(x, offset = NULL, lagged = 0L) {
  is_intercept <- colnames(x) == "(Intercept)"
  list(
    x = x,
    offset = offset,
    intercept = which(is_intercept),
    constant = as.double(is_intercept),
    lagged = lagged
  )
}

# Which rows of the input each part of the chain reads its covariates from.
chain_rows <- function(part, obs) {
  function() {
    is_first <- logical(obs$rows)
    is_first[first_rows(obs)[obs$lengths > 0]] <- TRUE
    in_input_order(if (part == "initial") is_first else !is_first, obs)
  }
}

# The engine reads the move out of each row, which the next row's covariates drive.
logit_spec <- function(model, part, obs) {
  logit <- model$covariates[[part]]
  x <- design_values(logit$design, obs, chain_rows(part, obs))$x
  rows <- pmin(if (part == "initial") first_rows(obs) else seq_len(obs$rows) + 1L, obs$rows)
  list(kind = "logit", roles = logit$roles, design = design_spec(x[rows, , drop = FALSE]))
}

lag_names <- function(ar, variables = NULL) {
  c(outer(
    if (is.null(variables)) "" else paste0(variables, "."),
    paste0("ar", seq_len(ar)),
    paste0
  ))
}

# Earlier values of `y` within each sequence, NA where there are none.
lagged_values <- function(y, ar, obs) {
  y <- as.matrix(y)
  position <- sequence(obs$lengths)
  lags <- lapply(seq_len(ar), function(lag) {
    y[ifelse(position > lag, seq_along(position) - lag, NA), ]
  })
  matrix(as.double(unlist(lags)), nrow(y))
}
