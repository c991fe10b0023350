"""The entry for `INSTALLED_APPS`, which only the management command needs."""

from django.apps import AppConfig


class SealwrightConfig(AppConfig):
    name = "sealwright.django"
    label = "sealwright"
