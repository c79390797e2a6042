from django.urls import path

from labeling.web import exports, imports

dataset = [
    path("export/", exports.export_page, name="export-page"),
    path("import/", imports.choose_file, name="add-file"),
    path("import/<int:import_id>/", imports.confirm_addition, name="add-file-preview"),
]
site = [
    path("new/", imports.choose_first_file, name="new"),
    path("new/<int:import_id>/", imports.confirm_new, name="new-preview"),
    path("new/<int:import_id>/<int:number>/", imports.preview_picture, name="preview-picture"),
]
