format: jb-book
root: book/index
parts:
  - caption: Before you start
    chapters:
      - file: book/notation
      - file: book/reference/refresher
      - file: book/schedule
      - file: book/lecture-map
      - file: book/problem-sets
  - caption: "Part I: Bayesian learning"
    numbered: 2
    chapters:
      - file: book/part1/why-bayes
      - file: book/part1/ml-and-map
      - file: book/part1/map-versus-bayes
      - file: book/part1/decisions
  - chapters: [{file: book/part1/self-test}]
  - caption: "Part II: Bayesian linear regression"
    numbered: 2
    chapters:
      - file: book/part2/conjugate-priors
      - file: book/part2/linear-regression
      - file: book/part2/prediction
      - file: book/part2/optimisation
      - file: book/part2/when-to-be-bayesian
  - chapters: [{file: book/part2/self-test}]
  - caption: "Part III: what comes next"
    numbered: 2
    chapters:
      - file: book/part3/non-informative
      - file: book/part3/hierarchical
      - file: book/part3/evidence
      - file: book/part3/gaussian-processes
      - file: book/part3/optimisation-in-practice
  - chapters: [{file: book/part3/self-test}]
  - caption: "Part IV: sampling"
    numbered: 2
    chapters:
      - file: book/part4/monte-carlo
      - file: book/part4/mcmc
      - file: book/part4/hamiltonian
      - file: book/part4/sequential
      - file: book/part4/reversible-jump
      - file: book/part4/abc
  - chapters: [{file: book/part4/self-test}]
  - caption: "Part V: approximations, and models that grow"
    numbered: 2
    chapters:
      - file: book/part5/variational
      - file: book/part5/stochastic
      - file: book/part5/expectation-propagation
      - file: book/part5/dirichlet-process
      - file: book/part5/latent-features
  - chapters: [{file: book/part5/self-test}]
  - caption: Reference
    chapters:
      - file: book/reference/gaussians
      - file: book/api
      - file: book/glossary
      - file: book/bibliography
      - file: book/term-index
