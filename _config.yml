title: Bayesian Learning
author: the course companion's authors
copyright: "2026"

# Without the hidden folders here, the build would execute notebooks inside .venv.
exclude_patterns: [".*", "**/.*", _build]

execute:
  timeout: 600 # seconds for a cell

bibtex_bibfiles: [book/references.bib]

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx.ext.viewcode
    - sphinx-mathjax-offline
    - sphinx_exercise
    - course_lib.publishing.extension
  config:
    # Nothing outside book/ can reach the site: the solutions live in the same tree.
    include_patterns: ["book/**"]
    html_static_path: [book/_static]
    html_css_files: [book.css, boxes.css]
    html_js_files: [book.js]
    html_theme_options:
      navbar_persistent: [] # else the sidebar toggle is dead and the search box doubled
      home_page_in_toc: true
      use_download_button: true
      search_bar_text: Search this book
    html_context: {default_mode: auto}
    nb_merge_streams: true
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    default_role: code
    autodoc_typehints: none
    autodoc_member_order: bysource
    napoleon_use_param: false
    napoleon_use_rtype: false
    # Or else each word of an attribute's type is looked up as a class.
    napoleon_custom_sections: [[Attributes, params_style]]
    nitpick_ignore: [["py:exc", ValueError], ["py:class", ValueError]]
