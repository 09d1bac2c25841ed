"""The app, on your own machine and as a CPU, GPU or ZeroGPU Space."""

from uhddip.ui.page import build_page, launch

demo = build_page()

if __name__ == "__main__":
    launch(demo)
