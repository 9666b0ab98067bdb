# Usage: Rscript tools/check.R TARBALL
#
# Runs R CMD check --as-cran, and fails on anything but the notes of a new or offline submission.

# For each check that may give a note, the lines that the note may hold.
expected_notes <- list(
  "CRAN incoming feasibility" = c("^Maintainer:", "^New submission$", "need Internet access"),
  "for future file timestamps" = "^unable to verify current time$"
)

is_expected <- function(check, status, output) {
  patterns <- expected_notes[[check]]
  lines <- Filter(nzchar, strsplit(output, "\n")[[1]])
  status == "NOTE" && !is.null(patterns) && all(grepl(paste(patterns, collapse = "|"), lines))
}

tarball <- commandArgs(trailingOnly = TRUE)
folder <- dirname(tarball)

# The same result with or without a network. The PDF manual would need all of LaTeX.
Sys.setenv(`_R_CHECK_CRAN_INCOMING_REMOTE_` = "false", `_R_CHECK_SYSTEM_CLOCK_` = "false")
# Flags that this R passes to every package, such as conda's -march, are not the package's doing.
own_flags <- tools::Rcmd(c("config", "CFLAGS"), stdout = TRUE)
Sys.setenv(
  `_R_CHECK_COMPILATION_FLAGS_KNOWN_` = paste(
    own_flags,
    Sys.getenv("_R_CHECK_COMPILATION_FLAGS_KNOWN_")
  )
)
exit_status <- tools::Rcmd(c("check --as-cran --no-manual -o", shQuote(c(folder, tarball))))

found <- tools::check_packages_in_dir_details(logs = file.path(folder, "hmmkit.Rcheck/00check.log"))
found <- found[found$Status %in% c("NOTE", "WARNING", "ERROR", "FAILURE"), ]
expected <- as.logical(Map(is_expected, found$Check, found$Status, found$Output))
if (exit_status != 0 || !all(expected)) {
  print(found[!expected, ])
  stop("R CMD check found problems.", call. = FALSE)
}
