"""The page's widgets, and the limits that it is served with."""

from pathlib import Path

import gradio as gr

from ..hub.checkpoints import CHECKPOINTS, TASKS
from .actions import MAX_FILES, Actions
from .service import BEST, KEEP_SECONDS, MAX_MEGAPIXELS, Service

HERE = Path(__file__).parent
EXAMPLES = HERE / "examples"
TASK_LABELS = {"snow": "Snow", "rain": "Rain", "haze": "Haze", "lowlight": "Low light"}
MAX_UPLOAD = "200mb"
MAX_QUEUE = 32
# Every ten minutes, delete the files that are too old.
CLEAN_UP = (600, KEEP_SECONDS)

INTRODUCTION = f"""# Clean up a photo
Remove snow, rain, haze or darkness. The size, colour profile and metadata stay as they were.
Up to {MAX_FILES} photos of {MAX_MEGAPIXELS} megapixels: JPEG, PNG, TIFF, WebP, AVIF or HEIC.
Files are deleted after about an hour."""


def model_choices(task: str) -> list[tuple[str, str]]:
    best, *others = TASKS[task]
    return [(f"{best} (recommended)", BEST), *((name, name) for name in others)]


def build_page() -> gr.Blocks:
    with gr.Blocks(title="UHDDIP: clean up a photo", analytics_enabled=False, delete_cache=CLEAN_UP) as page:
        actions = Actions(Service(Path(page.GRADIO_CACHE, "uhddip")))
        results = gr.State([])
        gr.Markdown(INTRODUCTION)
        with gr.Row():
            with gr.Column(scale=2, min_width=280):
                files = gr.File(label="Photos", file_count="multiple", height=170, elem_id="photos")
                task = gr.Radio([(label, name) for name, label in TASK_LABELS.items()], value="snow", label="Remove")
                strength = gr.Slider(0, 1, value=1, step=0.05, label="Strength")
                model = gr.Dropdown(model_choices("snow"), value=BEST, label="Model", filterable=False)
                button = gr.Button("Restore", variant="primary")
                examples = gr.Gallery(
                    [(str(EXAMPLES / f"{name}.jpg"), label) for name, label in TASK_LABELS.items()],
                    label="Or try an example",
                    columns=4,
                    allow_preview=False,
                    object_fit="cover",
                    buttons=[],
                    interactive=False,
                    elem_id="examples",
                )
            with gr.Column(scale=5, min_width=280):
                chooser = gr.Dropdown(label="Showing", visible=False, filterable=False, interactive=True)
                slider = gr.ImageSlider(
                    label="Before and after",
                    type="filepath",
                    buttons=["fullscreen"],
                    interactive=False,
                    max_height=620,
                    elem_id="compare",
                )
                status = gr.Textbox(show_label=False, interactive=False, container=False, elem_id="status")
                downloads = gr.File(
                    label="Download at full quality", file_count="multiple", interactive=False, elem_id="downloads"
                )
        with gr.Row():
            overview, *details = (
                gr.Image(
                    label=label, type="filepath", buttons=[], interactive=False, height=320, min_width=280, elem_id=name
                )
                for name, label in (
                    ("spot", "Tap a spot to see it at 100%"),
                    ("before", "Before, 100%"),
                    ("after", "After, 100%"),
                )
            )
        gr.Markdown((EXAMPLES / "CREDITS.md").read_text("utf-8"), elem_id="credits")

        def choose_example(click: gr.SelectData) -> tuple[list[str], str, gr.Dropdown]:
            name = list(TASK_LABELS)[click.index]
            return [str(EXAMPLES / f"{name}.jpg")], name, choose_task(name)

        def choose_task(name: str) -> gr.Dropdown:
            return gr.Dropdown(choices=model_choices(name), value=BEST)

        view = [slider, overview, *details]
        task.input(choose_task, task, model, api_visibility="private", show_progress="hidden")
        example_chosen = examples.select(
            choose_example, None, [files, task, model], api_visibility="private", show_progress="hidden"
        )
        for start in (button.click, example_chosen.success):
            start(
                actions.restore_all,
                [files, task, model, strength],
                [results, status, downloads, chooser, *view],
                show_progress_on=slider,
                scroll_to_output=True,
                api_visibility="private",
                concurrency_id="network",
            )
        chooser.input(actions.show, [results, chooser], view, api_visibility="private")
        overview.select(
            actions.look_closer, [results, chooser], details, api_visibility="private", show_progress="minimal"
        )
        _add_api(actions)
    return page.queue(max_size=MAX_QUEUE, api_open=False)


def _add_api(actions: Actions) -> None:
    """/restore takes one file, where the page takes several, so it has widgets of its own that nobody sees."""
    inputs = [
        gr.File(visible=False),
        gr.Radio(list(TASKS), visible=False),
        gr.Radio([BEST, *CHECKPOINTS], value=BEST, visible=False),
        gr.Slider(0, 1, value=1, visible=False),
    ]
    gr.Button(visible=False).click(
        actions.restore_one, inputs, gr.File(visible=False), api_name="restore", concurrency_id="network"
    )


def launch(page: gr.Blocks) -> None:
    """Listens on loopback, unless GRADIO_SERVER_NAME says otherwise, as it does on a Space."""
    page.launch(
        theme=gr.themes.Soft(
            primary_hue="indigo", font=["system-ui", "sans-serif"], font_mono=["monospace"]
        ),  # no font service
        css_paths=HERE / "style.css",
        max_file_size=MAX_UPLOAD,
        allowed_paths=[str(EXAMPLES)],
        enable_monitoring=False,
        footer_links=["api"],
        ssr_mode=False,
    )
