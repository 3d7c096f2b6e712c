from .best_record import RECORD_FILE as NOTE_FILE  # OLD -> mla_watch.runs.models.best_record
from .best_record import BestRecord as BestNote
from .best_record import best_folder
from .best_record import write_best_record as write_note

__all__ = ["NOTE_FILE", "BestNote", "best_folder", "write_note"]
