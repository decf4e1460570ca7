package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lxops/kubectl-lxops/internal/suggest"
)

// ValidateCommandLine holds the rules that are the same for every command. It runs before any of them.
func ValidateCommandLine(cmd *cobra.Command, args []string) error {
	err := cmp.Or(DetachedDryRunValue(cmd, args), validateContexts(cmd))
	cmd.Flags().Visit(func(flag *pflag.Flag) { err = cmp.Or(err, validateFlag(cmd, flag)) })
	if all, _ := cmd.Flags().GetBool("all-namespaces"); err == nil && all && cmd.Flags().Changed("namespace") {
		return errors.New("-n and -A exclude each other")
	}
	return err
}

func validateFlag(cmd *cobra.Command, flag *pflag.Flag) error {
	if flag.Name != "namespace" && cmd.Root().PersistentFlags().Lookup(flag.Name) != nil {
		return nil // The connection flags are kubectl's.
	}
	values := ValuesOf(flag)
	// An unset shell variable must not turn "only this" into "everything".
	if (len(values) == 0 || slices.ContainsFunc(values, isBlank)) && !mayBeEmpty(flag.Name) {
		return fmt.Errorf("--%s is empty; give it a value or leave it out", flag.Name)
	}
	for _, value := range values {
		if noun := misnamed(flag.Name, value); value != "" && noun != "" {
			return fmt.Errorf("--%s: %q cannot name %s", flag.Name, value, noun)
		}
	}
	return nil
}

// ValuesOf returns each value of a list flag, or the one of any other.
func ValuesOf(flag *pflag.Flag) []string {
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{flag.Value.String()}
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// mayBeEmpty reports a flag for which no text means "none", or overrides a variable or a Helm value.
func mayBeEmpty(flag string) bool {
	switch flag {
	case "dry-run", "image", "image-pull-secret", "priority-class", "bind-address", "listen", "datacenter", "partition",
		"deny-k8s-namespace", "consul-cross-namespace-acl-policy":
		return true
	}
	return strings.HasSuffix(flag, "-prefix")
}

// misnamed returns what the flag's value should name, if it cannot be such a name.
func misnamed(flag, value string) string {
	switch flag {
	case "namespace", "job-namespace", "node-check-namespace", "leader-elect-namespace":
		if len(validation.IsDNS1123Label(value)) > 0 {
			return "a namespace: use up to 63 lower-case letters, digits and dashes"
		}
	case "image-pull-secret":
		if len(validation.IsDNS1123Subdomain(value)) > 0 {
			return "a Secret: use lower-case letters, digits, dashes and dots"
		}
	case "image", "collector-image", "scanner-image":
		if strings.ContainsAny(value, " \t\r\n") {
			return "an image: it has white space in it"
		}
	}
	return ""
}

// DetachedDryRunValue catches `--dry-run server`, in which the mode is taken for an argument.
func DetachedDryRunValue(cmd *cobra.Command, args []string) error {
	for _, arg := range args {
		if cmd.Flags().Changed("dry-run") && slices.Contains([]string{"client", "server", "none"}, arg) {
			return fmt.Errorf("write --dry-run=%s, with an equals sign", arg)
		}
	}
	return nil
}

// NoArguments is cobra.NoArgs with advice for the usual slips.
func NoArguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if err := DetachedDryRunValue(cmd, args); err != nil {
		return err
	}
	if !cmd.HasAvailableSubCommands() {
		return fmt.Errorf("%s takes no arguments, but got %q; see %[1]s --help", cmd.CommandPath(), args[0])
	}
	var names []string
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			names = append(names, child.Name())
		}
	}
	for _, family := range cmd.Commands() {
		if found, _, err := family.Find(args[:1]); err == nil && found != family && !found.Hidden {
			return fmt.Errorf("unknown command %q (did you mean %q?)", args[0], family.Name()+" "+args[0])
		}
	}
	return fmt.Errorf("unknown command %q%s; %s has %s", args[0], suggest.Hint(args[0], names), cmd.CommandPath(), strings.Join(names, ", "))
}

// AtMostOne takes one argument or none. An empty one is an unset shell variable, and does not count as none.
func AtMostOne(noun string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch err := DetachedDryRunValue(cmd, args); {
		case err != nil:
			return err
		case len(args) > 1:
			return fmt.Errorf("%s takes one %s at a time, but got %d", cmd.CommandPath(), noun, len(args))
		case len(args) == 1 && isBlank(args[0]):
			return fmt.Errorf("the %s's name is empty; give one or leave it out", noun)
		}
		return nil
	}
}
