"""Follows a site file that may be replaced while it is in use."""

from pathlib import Path

from moteseal.errors import InputError
from moteseal.mesh.site import Site, load_site
from moteseal.support.trouble import log


class SiteFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp = self._read_stamp()
        self.site: Site = load_site(path)

    def reload(self) -> bool:
        """Whether there is a new site. A file that is missing or damaged changes nothing."""
        earlier, self._stamp = self._stamp, self._read_stamp()
        if self._stamp == earlier:
            return False
        try:
            site = load_site(self._path)
        except (InputError, OSError) as error:
            log.error("%s; going on with the site as it was", error)
            return False
        if site == self.site and bool(site.certificate) == bool(self.site.certificate):
            return False
        self.site = site
        log.warning("%s has changed, and is loaded again", self._path)
        return True

    def _read_stamp(self) -> tuple[int, ...]:
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns
