"""Many jobs at once: over several model servers, and in this process or on a Ray cluster."""

from smalti.scale.crew import Crew, Setup, Station, crew_for
from smalti.scale.spreading import spread

__all__ = ["Crew", "Setup", "Station", "crew_for", "spread"]
