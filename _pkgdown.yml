destination: site

template:
  bootstrap: 5

reference:
  - title: Fit a model
    contents:
      - hmm_fit
      - hmm_family
      - hmm_select
      - update.hmmkit_fit
      - hmm_last_fit
  - title: Build a model
    contents:
      - hmm_model
      - emit
      - emit_mvnormal
      - emit_normal_mixture
      - emit_custom
  - title: Read a fit
    contents:
      - summary.hmmkit_model
      - coef.hmmkit_model
      - vcov.hmmkit_fit
      - anova.hmmkit_fit
      - residuals.hmmkit_model
      - tidy.hmmkit_fit
      - hmm_stationary
  - title: Find the states
    contents:
      - hmm_decode
      - hmm_smooth
      - hmm_segments
      - hmm_best_paths
      - hmm_stream
  - title: Score, predict and simulate
    contents:
      - hmm_loglik
      - hmm_forecast
      - predict.hmmkit_model
      - simulate.hmmkit_model
  - title: Plot
    contents:
      - plot.hmmkit_model
      - plot.hmmkit_forecast
      - plot.hmmkit_selection
      - plot.hmmkit_forward
  - title: The textbook's algorithms
    desc: Each takes `(A, B, pi, O)`, and returns the whole working.
    contents:
      - hmm_forward
      - hmm_posterior
      - hmm_enumerate
      - hmm_baum_welch
  - title: Options, conditions and limits
    contents:
      - hmmkit-package

articles:
  - title: Guides
    navbar: ~
    contents:
      - hmmkit
      - covariates
      - other-packages
      - three-problems
      - three-problems-zh
