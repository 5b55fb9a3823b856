name: release

# A tag publishes. A run by hand only builds, and leaves the files as the artifact `dist`.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  SOURCE: ${{ github.server_url }}/${{ github.repository }}

jobs:
  build:
    strategy:
      matrix:
        include:
          # The container's glibc is older than the runner's, so the executables run on more systems.
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, container: "rust:1-bookworm" }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, container: "rust:1-bookworm" }
          - { target: aarch64-apple-darwin, runner: macos-26 }
          # The Intel runners are being retired.
          - { target: x86_64-apple-darwin, runner: macos-26, cross: true }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v6
      - if: ${{ !matrix.container }}
        run: rustup toolchain install stable --profile minimal --target ${{ matrix.target }} && rustup default stable
      - if: ${{ !matrix.cross }}
        run: cargo test --locked
      - run: cargo install --locked --no-track --path crates/ctx-cli --target ${{ matrix.target }} --root built
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: built/bin
          if-no-files-found: error

  package:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v8
        with:
          path: built
      - name: Package
        run: |
          builds=()
          for folder in built/*; do builds+=("${folder#built/}=$folder"); done
          python3 .github/package/package.py --repository "$SOURCE" "${builds[@]}"
      - name: Install the npm package, and check its version against the tag
        run: |
          npm install --global --prefix trial --offline ./dist/npm/*.tgz ./dist/npm/platforms/*-linux-x64-*.tgz
          version=$(trial/bin/ctx --version)
          [ "$GITHUB_REF_TYPE" != tag ] || [ "$version" = "ctx ${GITHUB_REF_NAME#v}" ]
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: dist

  github:
    if: github.event_name == 'push'
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: dist
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./ctx-*
        env:
          GH_TOKEN: ${{ github.token }}

  npm:
    needs: github
    runs-on: ubuntu-24.04
    env:
      HAS_TOKEN: ${{ secrets.NPM_TOKEN != '' }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: dist
      - name: Publish, the platforms first so that no install misses its own
        if: env.HAS_TOKEN == 'true'
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for package in ./npm/platforms/*.tgz ./npm/*.tgz; do npm publish "$package"; done
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}

  crates:
    needs: github
    runs-on: ubuntu-24.04
    container: rust:1-bookworm
    env:
      HAS_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN != '' }}
    steps:
      - uses: actions/checkout@v6
      - name: Publish, with the repository in which cargo-binstall finds the archives
        if: env.HAS_TOKEN == 'true'
        run: |
          sed -i "/^\[package\]$/a repository = \"$SOURCE\"" crates/*/Cargo.toml
          cargo publish --workspace --locked --allow-dirty
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
