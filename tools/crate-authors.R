# Prints the authors and licence of each third-party crate, for the tarball's inst/AUTHORS.

describe_crate <- function(crate) {
  authors <- trimws(sub("<.*>", "", unlist(crate$authors)))
  if (length(authors) == 0) {
    authors <- paste("the", crate$name, "developers")
  }
  licence <- if (is.null(crate$license)) paste("see its", crate$license_file) else crate$license
  c(
    "",
    paste(crate$name, crate$version),
    strwrap(paste("Authors:", toString(authors)), width = 80, indent = 2, exdent = 4),
    paste("  Licence:", licence),
    if (!is.null(crate$repository)) paste("  Source:", crate$repository)
  )
}

metadata <- system2(
  "cargo",
  "metadata --locked --all-features --format-version 1 --manifest-path src/rust/Cargo.toml",
  stdout = TRUE
)
crates <- jsonlite::parse_json(metadata)$packages
third_party <- Filter(function(crate) !is.null(crate$source), crates)
writeLines(c(
  "hmmkit's source tarball includes these Rust crates, in src/rust/vendor.tar.xz.",
  unlist(lapply(third_party, describe_crate))
))
