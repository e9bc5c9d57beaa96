;;; runa-dape.el --- Debug Rune actors with dape  -*- lexical-binding: t; -*-

;;; Commentary:

;; Load this file, visit a .rn file, and run `M-x dape' with `runa' or
;; `runa-attach'.  Arguments may follow: runa :state 0 :messages [(:op "inc")]
;; To debug a test: runa :test "adds"

;;; Code:

(require 'dape)

(unless (assoc-default "a.rn" auto-mode-alist #'string-match-p)
  (define-derived-mode rune-mode prog-mode "Rune"
    (setq-local comment-start "// "))
  (add-to-list 'auto-mode-alist '("\\.rn\\'" . rune-mode)))

(add-to-list 'dape-configs
             '(runa
               modes (rune-mode)
               ensure dape-ensure-command
               command "runa-dap"
               command-cwd dape-command-cwd
               :type "runa"
               :request "launch"
               :program buffer-file-name))

(add-to-list 'dape-configs
             '(runa-attach
               modes (rune-mode)
               ensure dape-ensure-command
               command "runa-dap"
               command-cwd dape-command-cwd
               :type "runa"
               :request "attach"))

(provide 'runa-dape)
;;; runa-dape.el ends here
