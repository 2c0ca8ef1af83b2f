"""Sources that many tests share, so that each image is built once."""


def installing(entry, install, **options):
    return {"kind": "request", "desktop_entry": entry, "install": install, **options}


def request(package, entry, extra=(), **options):
    install = {"kind": "archive", "package": package}
    if extra:
        install["extra_packages"] = list(extra)
    return installing(entry, install, **options)


def opened(source):
    return {**source, "open": True}


def bundle(path):
    return {"kind": "bundle", "path": str(path)}


MOUSEPAD = request("mousepad", "org.xfce.mousepad", window_class="Mousepad")
FEATHERPAD = request("featherpad", "featherpad")
XTERM = request("xterm", "debian-xterm")
CHROMIUM = request("chromium", "chromium", electron=True)
CALC = request("libreoffice-calc", "libreoffice-calc", ["libreoffice-gtk3"])
GIMP = request("gimp", "gimp")
INKSCAPE = request("inkscape", "org.inkscape.Inkscape")
