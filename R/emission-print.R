# The standard deviations of a multivariate emission, shaped like its means.
marginal_sds <- function(emission) {
  of_state <- function(x) if (is.list(x)) c(do.call(rbind, lapply(x, of_state))) else sqrt(diag(x))
  axis <- variable_axis(emission)
  sds <- do.call(rbind, lapply(emission$sigma, of_state))
  sds <- array(sds, dim(main_array(emission))[seq_len(axis)])
  dimnames(sds)[[axis]] <- emission_labels(emission)
  sds
}

# An array as a matrix of states by its other cells, with a name for each.
parameter_columns <- function(x, name) {
  axes <- lapply(seq_along(dim(x))[-1], function(k) dimnames(x)[[k]] %||% seq_len(dim(x)[k]))
  if (!name %in% c("coefficients", "prob") || length(axes) == 0) {
    axes <- c(list(name), axes)
  }
  matrix(x, NROW(x), dimnames = list(NULL, do.call(paste, c(expand.grid(axes), sep = "."))))
}

# States by parameters. Covariances are shown as standard deviations.
emission_table <- function(emission, states = NULL) {
  arrays <- state_arrays(emission)
  if (emission$family != "custom") {
    arrays$sd <- if (is.null(arrays[["sigma"]])) arrays[["sd"]] else marginal_sds(emission)
    arrays[c("roles", "sigma")] <- NULL
  }
  table <- do.call(cbind, Map(parameter_columns, arrays, names(arrays)))
  rownames(table) <- states %||% emission_states(emission) %||% seq_len(nrow(table))
  table
}

describe_family <- function(emission) {
  regression <- if (!is.null(emission[["coefficients"]])) {
    family <- univariate_families[[emission$family]]
    link <- family$links[[1]] %||% if (emission$family == "categorical") "logit" else "identity"
    target <- family$regress %||% if (link == "logit") "prob" else "mean"
    paste("coefficients of", if (link == "identity") target else paste0(link, "(", target, ")"))
  }
  size <- if (emission$family == "binomial") emission[["size"]]
  toString(c(
    sub("_", " ", emission$family),
    if (!is.null(emission[["covariance"]])) paste(emission$covariance, "covariance"),
    if (!is.null(size)) paste("size", size),
    regression
  ))
}

print_emission <- function(emission, title, states = NULL, digits = 4) {
  cat(title, ": ", describe_family(emission), "\n", sep = "")
  if (emission$family != "log_density") {
    are_probabilities <- emission$family == "categorical" && is.null(emission[["coefficients"]])
    table <- emission_table(emission, states)
    if (emission$family == "gamma" && is.null(emission[["coefficients"]])) {
      table <- cbind(table, "shape/rate" = emission$shape / emission$rate)
    }
    print_corner(table, digits, are_probabilities)
  }
}

#' @export
print.hmmkit_emission <- function(x, digits = 4, ...) {
  digits <- check_digits(digits)
  reading("emission", print_emission(x, "Emission", digits = digits))
  invisible(x)
}
